//! Fits the model and the effort that a turn asked for to another route.

use super::fields::alike;
use super::route::DEFAULT_MODEL;
use super::routes::Routes;
use crate::common::events::ReportedModel;
use crate::common::turn::Pick;
use crate::common::words::{Words, words};

/// The model and the effort that a fallback runs with.
#[derive(Debug, Default, PartialEq)]
pub struct Fit {
    pub model: Option<String>,
    pub effort: Option<String>,
    /// A sentence for each of the two that it lacks.
    pub lacks: Vec<Words>,
}

impl Routes {
    /// What of `pick` carries over to the route `name`. `named` is the model of its entry, which comes first.
    pub fn fit(
        &self,
        name: &str,
        named: Option<&str>,
        pick: &Pick,
        reported: &dyn Fn(&str) -> Vec<ReportedModel>,
    ) -> Fit {
        let Some((route, picked)) = self.all.get(name).zip(self.all.get(&pick.route)) else { return Fit::default() };
        let (own_report, mut lacks) = (reported(name), Vec::new());
        let models = route.model_list(&own_report);
        let has = |id: &str| {
            // A CLI takes models that it does not list, and lists none before its first start.
            let may_be_unlisted = || {
                (own_report.is_empty() && route.models.is_empty())
                    || !picked.model_list(&reported(&pick.route)).iter().any(|model| model.id == id)
            };
            let is_same_cli = route.has_preset() && route.preset == picked.preset;
            let is_alias = || picked.models.iter().any(|model| model.id == id && model.args.is_some());
            models.iter().any(|model| model.id == id) || (is_same_cli && !is_alias() && may_be_unlisted())
        };
        let model = named.or_else(|| {
            let wished = pick.model.as_deref().filter(|id| !id.is_empty() && *id != DEFAULT_MODEL)?;
            if !has(wished) {
                lacks.push(words!(
                    "{name} has no model {wished}, so it uses its default.",
                    "{name} 没有模型 {wished}，因此使用其默认模型。"
                ));
                return None;
            }
            Some(wished)
        });
        let efforts = &models.iter().find(|it| Some(it.id.as_str()) == model).unwrap_or(&models[0]).efforts;
        let wished = pick.effort.as_ref().filter(|effort| !effort.is_empty());
        let effort = wished.and_then(|wished| efforts.iter().find(|effort| alike(effort, wished))).cloned();
        if let Some(wished) = wished.filter(|_| effort.is_none()) {
            lacks.push(words!(
                "{name} has no reasoning effort {wished}, so it uses its default.",
                "{name} 没有推理强度 {wished}，因此使用其默认强度。"
            ));
        }
        Fit { model: model.map(str::to_owned), effort, lacks }
    }
}
