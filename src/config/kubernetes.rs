//! A machine's `kubernetes`: where its pods run, and what they are made of.

use serde_json::{Map, Value, json};

use super::fields::{Fields, Problem, alike};
use crate::common::words::words;

const DEFAULT_MAX_PODS: u64 = 8;
const MAX_PODS: u64 = 4096;

#[derive(Debug, Clone, PartialEq)]
pub struct Cluster {
    /// Without these two, the user's kubeconfig decides.
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub max_pods: usize,
    /// A pod template. Its `spec` is a mapping with one container, which is a mapping with a name and an image.
    pub template: Value,
}

impl Cluster {
    pub(super) fn parse(path: String, value: &Value) -> Result<Self, Vec<Problem>> {
        let mut fields = Fields::new(path, value);
        let (image, context, namespace) = (fields.text("image"), fields.text("context"), fields.text("namespace"));
        let max_pods = fields.number("maxPods", 1..=MAX_PODS).unwrap_or(DEFAULT_MAX_PODS) as usize;
        let typed = fields.get("podTemplate").unwrap_or(&Value::Null);
        let mut parts = Fields::new(fields.path_of("podTemplate"), typed);
        let mut part = |key| parts.entries(key).map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>();
        let (metadata, mut spec) = (part("metadata"), part("spec"));
        let mut container = read_container(&mut parts, &spec);
        match (image, container.get("image")) {
            (Some(image), Some(other)) if *other != image => {
                fields.report("image", words!("differs from the image in podTemplate", "与 podTemplate 中的镜像不同"));
            }
            (Some(image), _) => drop(container.insert("image".into(), image.into())),
            // A misspelled key is reported as such.
            (None, None)
                if value.as_object().is_some_and(|map| map.keys().any(|key| alike(key, "image") && key != "image")) => {
            }
            (None, None) if fields.problems.is_empty() => fields.report("image", words!("is required", "是必填项")),
            (None, _) => {}
        }
        container.entry("name").or_insert("agent".into());
        spec.insert("containers".into(), json!([container]));
        // An agent gets no key to the cluster, nor the addresses of its services, unless the template asks for them.
        let has_account = spec.contains_key("serviceAccountName");
        spec.entry("automountServiceAccountToken").or_insert(has_account.into());
        spec.entry("enableServiceLinks").or_insert(false.into());
        let problems = [fields.finish(), parts.finish()].concat();
        let template = json!({"metadata": metadata, "spec": spec});
        if problems.is_empty() { Ok(Self { context, namespace, max_pods, template }) } else { Err(problems) }
    }

    pub fn container_name(&self) -> &str {
        self.template["spec"]["containers"][0]["name"].as_str().unwrap_or_default()
    }
}

/// Refuses what would keep the pod from ending with its link. The cluster checks the rest.
fn read_container(template: &mut Fields, spec: &Map<String, Value>) -> Map<String, Value> {
    let ours = || words!("is set by dsh-supervisor; remove it", "由 dsh-supervisor 设置；请删除");
    if spec.get("restartPolicy").is_some_and(|policy| policy != "Never") {
        template.report("spec.restartPolicy", ours());
    }
    let container = match spec.get("containers").unwrap_or(&Value::Null) {
        Value::Null => Map::new(),
        Value::Array(all) if let [Value::Object(only)] = &all[..] => only.clone(),
        _ => {
            let problem = words!(
                "must be a list of one container. A sidecar goes into initContainers, with restartPolicy: Always",
                "必须是只含一个容器的列表。边车容器请放入 initContainers，并设置 restartPolicy: Always"
            );
            template.report("spec.containers", problem);
            Map::new()
        }
    };
    for key in ["command", "args", "restartPolicy"].into_iter().filter(|key| container.contains_key(*key)) {
        template.report(&format!("spec.containers[0].{key}"), ours());
    }
    container
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(value: &Value) -> Vec<String> {
        Cluster::parse("k".into(), value).unwrap_err().iter().map(Problem::to_string).collect()
    }

    #[test]
    fn an_image_is_enough_and_the_pod_gets_no_key_to_the_cluster() {
        let cluster = Cluster::parse("k".into(), &json!({"image": " mine:1 "})).unwrap();
        let containers = json!([{"image": "mine:1", "name": "agent"}]);
        let spec =
            json!({"containers": containers, "automountServiceAccountToken": false, "enableServiceLinks": false});
        assert_eq!((cluster.max_pods, &cluster.template["spec"]), (8, &spec));
    }

    #[test]
    fn the_template_is_kept_and_may_name_the_image() {
        let spec = json!({"serviceAccountName": "me", "containers": [{"name": "box", "image": "mine", "envFrom": []}]});
        let cluster = Cluster::parse("k".into(), &json!({"podTemplate": {"spec": spec}})).unwrap();
        assert_eq!(cluster.template["spec"]["containers"], spec["containers"]);
        assert_eq!(
            (cluster.container_name(), &cluster.template["spec"]["automountServiceAccountToken"]),
            ("box", &json!(true))
        );
    }

    #[test]
    fn each_mistake_is_named_once() {
        let with = |spec| json!({"image": "a", "podTemplate": {"spec": spec}});
        let cases = [
            (json!({}), "k.image: is required"),
            (json!("mine"), "k: must be a mapping"),
            (json!({"Image": "a"}), "k.Image: is not a field; write image"),
            (json!({"image": "a", "maxPods": 0}), "k.maxPods: \"0\" is not a whole number"),
            (json!({"image": "a", "podTemplate": {"containers": []}}), "k.podTemplate.containers: is not a field"),
            (with(json!([])), "k.podTemplate.spec: must be a mapping"),
            (with(json!({"restartPolicy": "Always"})), "k.podTemplate.spec.restartPolicy: is set by"),
            (with(json!({"containers": [{}, {}]})), "k.podTemplate.spec.containers: must be a list of one"),
            (with(json!({"containers": [{"args": []}]})), "k.podTemplate.spec.containers[0].args: is set by"),
            (with(json!({"containers": [{"image": "b"}]})), "k.image: differs"),
        ];
        for (value, start) in cases {
            assert!(matches!(&problems(&value)[..], [only] if only.starts_with(start)), "{:?}", problems(&value));
        }
    }
}
