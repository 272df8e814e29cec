use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::*;

#[test]
fn every_preset_launches() {
    for preset in preset::Preset::all() {
        let routes = Routes::parse(
            &json!({"agents": {"a": {"preset": preset.id}}}),
            &json!(null),
            &Arc::new(Host { binary: "/b".into(), ..Host::default() }),
        );
        println!("{:?}", routes.get("a").unwrap().launch(Path::new("/"), &Wishes::default()).unwrap().command.args);
    }
}
