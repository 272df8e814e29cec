mod demo;

fn main() {
    dsh_supervisor::process::keep_if_asked();
    if std::env::args_os().nth(1).is_some_and(|mode| mode == "demo-agent") {
        demo::serve();
    }
}
