//! A machine's `kubernetes`: where its pods run, and what they are made of.

use serde_json::{Map, Value, json};

use super::fields::{Fields, Problem, alike};
use crate::common::words::words;

const DEFAULT_MAX_PODS: u64 = 8;
const MAX_PODS: u64 = 4096;
/// With the cluster's own 30 s, a sidecar that ignores SIGTERM would outlast our wait for the pod's removal.
const GRACE_SECONDS: u64 = 5;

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
        let (image, context, mut namespace) = (fields.text("image"), fields.text("context"), fields.text("namespace"));
        let max_pods = fields.number("maxPods", 1..=MAX_PODS).unwrap_or(DEFAULT_MAX_PODS) as usize;
        let typed = fields.get("podTemplate").unwrap_or(&Value::Null);
        let mut parts = Fields::new(fields.path_of("podTemplate"), typed);
        let mut part = |key| parts.entries(key).map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>();
        let (mut metadata, mut spec) = (part("metadata"), part("spec"));
        check_kind(&mut parts, &spec);
        // The cluster would ignore it there.
        if let Some(own) = metadata.remove("namespace").as_ref().and_then(Value::as_str)
            && namespace.get_or_insert_with(|| own.into()) != own
        {
            fields.report(
                "namespace",
                words!("differs from the namespace in podTemplate", "与 podTemplate 中的命名空间不同"),
            );
        }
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
        spec.entry("terminationGracePeriodSeconds").or_insert(GRACE_SECONDS.into());
        let mut template = json!({"metadata": metadata, "spec": spec});
        read_texts(&mut parts, &mut template);
        let problems = [fields.finish(), parts.finish()].concat();
        if problems.is_empty() { Ok(Self { context, namespace, max_pods, template }) } else { Err(problems) }
    }

    pub fn container_name(&self) -> &str {
        self.template["spec"]["containers"][0]["name"].as_str().unwrap_or_default()
    }
}

/// A Pod's whole manifest will do for a template.
fn check_kind(template: &mut Fields, spec: &Map<String, Value>) {
    _ = (template.get("apiVersion"), template.get("status"));
    if template.text("kind").is_some_and(|kind| kind != "Pod") || spec.contains_key("template") {
        let problem = words!(
            "must describe a pod. Of a Job or a Deployment, give only what is under spec.template",
            "必须描述一个 Pod。对于 Job 或 Deployment，请只填写 spec.template 下的内容"
        );
        template.report("", problem);
    }
}

/// The cluster takes only text for a label or a variable, where people also type `3000` or `true`.
fn read_texts(fields: &mut Fields, template: &mut Value) {
    for path in ["metadata.labels", "metadata.annotations", "spec.nodeSelector"] {
        let entries = template.pointer_mut(&format!("/{}", path.replace('.', "/"))).and_then(Value::as_object_mut);
        entries.into_iter().flatten().for_each(|(key, value)| make_text(fields, &format!("{path}.{key}"), value));
    }
    for list in ["containers", "initContainers"] {
        let containers = template["spec"].get_mut(list).and_then(Value::as_array_mut);
        for (at, container) in containers.into_iter().flatten().enumerate() {
            let path = format!("spec.{list}[{at}].env");
            match container.get_mut("env") {
                None | Some(Value::Null) => {}
                Some(Value::Array(all)) if all.iter().all(Value::is_object) => {
                    let values = all.iter_mut().enumerate().filter_map(|(at, it)| Some((at, it.get_mut("value")?)));
                    values.for_each(|(at, value)| make_text(fields, &format!("{path}[{at}].value"), value));
                }
                Some(_) => {
                    let form = "[{ name: PORT, value: 3000 }]";
                    fields.report(&path, words!("must be a list such as {form}", "必须是形如 {form} 的列表"));
                }
            }
        }
    }
}

fn make_text(fields: &mut Fields, path: &str, value: &mut Value) {
    if value.is_f64() {
        fields.report(
            path,
            words!("must be in quotes, since YAML reads 1.10 as 1.1", "必须加引号，因为 YAML 会把 1.10 读作 1.1"),
        );
    } else if !value.is_null() {
        *value = fields.text_of(path, value).into();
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
        let spec = json!({
            "containers": containers,
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": 5,
        });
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
    fn a_pasted_pod_keeps_its_namespace_and_its_numbers_become_text() {
        let env = json!([{"name": "PORT", "value": 3000}]);
        let spec = json!({"nodeSelector": {"spot": true}, "containers": [{"image": "a", "env": env}]});
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "mine"}, "spec": spec, "status": {}});
        let Cluster { namespace, template, .. } = Cluster::parse("k".into(), &json!({"podTemplate": pod})).unwrap();
        assert_eq!(namespace.as_deref(), Some("mine"));
        assert_eq!(template["spec"]["nodeSelector"]["spot"], "true");
        assert_eq!(template["spec"]["containers"][0]["env"][0]["value"], "3000");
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
            (with(json!({"template": {}})), "k.podTemplate: must describe a pod"),
            (with(json!({"nodeSelector": {"v": 1.1}})), "k.podTemplate.spec.nodeSelector.v: must be in quotes"),
            (with(json!({"containers": [{"env": ["A=b"]}]})), "k.podTemplate.spec.containers[0].env: must be a list"),
            (
                json!({"image": "a", "namespace": "b", "podTemplate": {"metadata": {"namespace": "c"}}}),
                "k.namespace: differs",
            ),
        ];
        for (value, start) in cases {
            assert!(matches!(&problems(&value)[..], [only] if only.starts_with(start)), "{:?}", problems(&value));
        }
    }
}
