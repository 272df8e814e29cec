use super::{Protocol, Resume, Setup, Tuning};

pub fn protocol(_setup: &Setup, _resume: Option<Resume>, _tuning: &Tuning) -> Box<dyn Protocol> {
    todo!()
}
