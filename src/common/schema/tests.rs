use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, json};

use super::*;

fn schema(value: Value) -> Schema {
    Schema::parse(value).unwrap()
}

fn counter() -> Schema {
    schema(json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}))
}

#[test]
fn a_bad_schema_is_refused_with_its_cause() {
    let deep = (0..MAX_DEPTH).fold(json!({}), |items, _| json!({ "items": items }));
    for (given, cause) in [
        (json!("{type: object}"), "is not JSON: key must be a string"),
        (json!(["n"]), "must be a JSON object"),
        (json!({"name": "string"}), "no keyword such as"),
        (json!({"type": "object", "properties": {"n": {"type": "int"}}}), "at /properties/n/type, \"int\""),
        (json!({"type": "string", "pattern": "("}), "is not a \"regex\""),
        (json!({"$ref": "#/$defs/gone"}), "/$defs/gone"),
        (json!({"$ref": "http://127.0.0.1:9/a.json"}), "refers to http://127.0.0.1:9/a.json"),
        (json!({"type": "string", "description": "x".repeat(MAX_SCHEMA_BYTES)}), "65 KiB, and the limit is 64 KiB"),
        (json!({"anyOf": vec![json!({"$ref": "#"}); MAX_REFERENCES + 1]}), "more than 200 references"),
        (deep, "more than 64 levels"),
    ] {
        let refusal = Schema::parse(given).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_a_schema_refers_to_is_not_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), r#"{"type": "string"}"#).unwrap();
    let uri = format!("file://{}", file.path().display());
    assert_eq!(Schema::parse(json!({ "$ref": uri })), Err(BadSchema::External(uri)));
}

#[test]
fn every_draft_and_the_text_of_a_schema_are_taken() {
    for draft in ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"] {
        let text = format!("\u{feff}{}\r\n", json!({"$schema": draft, "type": "string", "format": "date"}));
        assert_eq!(schema(text.clone().into()).read("\"2020-02-29\""), Ok(json!("2020-02-29")));
        assert!(schema(text.into()).read("\"2021-02-29\"").is_err());
    }
}

#[test]
fn references_within_the_limits_neither_overflow_the_stack_nor_multiply() {
    let chain = |length: usize, last: Value, link: &dyn Fn(Value) -> Value| {
        let mut links: Map<_, _> =
            (0..length).map(|at| (format!("d{at}"), link(json!({"$ref": format!("#/$defs/d{}", at + 1)})))).collect();
        links.insert(format!("d{length}"), last);
        Schema::parse(json!({"$ref": "#/$defs/d0", "$defs": links}))
    };
    let twice = |next| json!({ "anyOf": [next, next] });
    assert_eq!(chain(60, json!({}), &twice), Err(BadSchema::LongChain));
    assert_eq!(Schema::parse(json!({"$ref": "#"})), Err(BadSchema::LongChain));

    let deepest = format!("{}1{}", "[".repeat(127), "]".repeat(127));
    let again = json!({"type": "array", "items": {"$ref": "#/$defs/d0"}});
    let nested = |next| (0..25).fold(next, |inner, _| json!({ "items": inner }));
    for schema in [
        chain(MAX_CHAIN - 2, again.clone(), &|next| next),
        chain(MAX_CHAIN / 2 - 1, again.clone(), &twice),
        chain(MAX_REFERENCES - 2, again, &|next| json!({"type": "array", "items": nested(next)})),
    ] {
        let schema = schema.unwrap();
        assert_eq!(schema.read("[]"), Ok(json!([])));
        assert!(matches!(schema.read("1"), Err(Mismatch::Invalid(_))));
        assert!(matches!(schema.read(&deepest), Ok(_) | Err(Mismatch::Invalid(_))));
    }
    let tree = schema(json!({"type": "array", "items": {"$ref": "#"}}));
    assert!(tree.read("[[], [1]]").unwrap_err().to_string().contains("at /1/0, 1 is not of type"));
}

#[test]
fn json_is_found_as_models_write_it() {
    for answer in [
        "\u{feff}{\"n\": 1}\r\n",
        "```json\n{\"n\": 1}\n```",
        "Here it is:\r\n\r\n```JSON\r\n{\r\n  \"n\": 1\r\n}\r\n```\r\nSee [1] and [the docs](x), or use `{}`.",
        "结果是{\"n\": 1}。",
        "The range is [0, 1).\n\nSo: {\"n\": 1}",
        "It asks for {\"type\": \"object\"}. I first had {\"n\": \"one\"}, but it is {\"n\": 1}.",
        "{\"n\": 1}\n\n{\"n\":1}",
        "fn main() { run(1) }\n{\"n\": 1}\nThe names were [\"a\"].",
    ] {
        assert_eq!(counter().read(answer), Ok(json!({"n": 1})), "{answer}");
    }
    let numbers = schema(json!({"type": "array", "items": {"type": "integer"}}));
    assert_eq!(numbers.read("As a[0] shows [2], the lines are: `[3, 4]`.\n- [ ] check"), Ok(json!([3, 4])));
    assert_eq!(numbers.read("None.\n```json\n[]\n```"), Ok(json!([])));
    assert_eq!(schema(json!({"type": "integer"})).read("1. I counted 3 times.\n```\n42\n```"), Ok(json!(42)));
    assert_eq!(schema(json!({"type": "null"})).read("null"), Ok(Value::Null));
}

#[test]
fn an_answer_that_leaves_a_doubt_is_a_mismatch_that_says_why() {
    for (answer, cause) in [
        ("", "holds no JSON"),
        ("I could not do it [1].", "holds no JSON"),
        ("{\"n\": 1,}", "malformed: trailing comma"),
        ("{\"all\": [{\"n\": 1}, {\"n\"", "malformed: EOF"),
        ("{all: {\"n\": 1}}", "malformed: key must be a string"),
        ("[{\"n\": 1}]", "is not of type \"object\""),
        ("{\"n\": 1}\n{\"n\": 2}", "several JSON values"),
        ("{\"n\": 1}\nNo, wait: {\"n\": 2.5}", "at /n, 2.5 is not of type \"integer\""),
        (&json!({"n": "x".repeat(9000)}).to_string(), "at /n, the value is not of type \"integer\""),
        (&" ".repeat(MAX_ANSWER_BYTES + 1), "longer than 1 MiB"),
    ] {
        let mismatch = counter().read(answer).unwrap_err().to_string();
        assert!(mismatch.contains(cause), "{mismatch}");
    }
}

#[test]
fn the_longest_answers_of_unclosed_brackets_are_read_in_one_pass() {
    for piece in ["[", "[a ", "{\"", "[\"a\n\nb", " ", "[] ", "\n", "[1,\n```\n"] {
        assert!(counter().read(&piece.repeat(MAX_ANSWER_BYTES / 4 / piece.len())).is_err());
    }
}

#[test]
fn a_cli_is_given_only_what_it_takes() {
    let object =
        |n: Value| json!({"type": "object", "properties": {"n": n}, "required": ["n"], "additionalProperties": false});
    let strictness = |given: Value| schema(given).portable().map(|portable| portable.is_strict);
    let mut drafted = object(json!({"type": "string", "pattern": "(?=a)", "format": "date"}));
    drafted["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    assert_eq!(
        schema(drafted).portable(),
        Some(Portable { schema: object(json!({"type": "string"})), is_strict: true })
    );
    assert_eq!(
        strictness(object(json!({"anyOf": [{"type": "null"}, object(json!({"type": "integer"}))]}))),
        Some(true)
    );

    assert_eq!(counter().portable().map(|portable| portable.is_strict), Some(false));
    for loose in [json!({}), json!({"type": "array"}), json!({"type": ["object", "null"]}), json!({"enum": [1]})] {
        assert_eq!(strictness(object(loose)), Some(false));
    }
    assert_eq!(strictness((0..MAX_DEPTH / 4).fold(json!({"type": "null"}), |inner, _| object(inner))), Some(false));

    for refused in [
        json!({"type": "array"}),
        json!({"type": "object"}),
        json!({"type": "object", "properties": {"名": {}}}),
        object(json!({"oneOf": [{}]})),
        object(json!({"type": "string", "x-note": 1})),
        object(json!({"$ref": "#"})),
    ] {
        assert_eq!(strictness(refused), None);
    }
}

fn values() -> impl Strategy<Value = Value> {
    let text = r#"([a-z{}\[\]"\\:,` \n名]|```){0,8}"#;
    let leaves = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), text.prop_map(Value::from)];
    leaves.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(|fields| Map::from_iter(fields).into()),
        ]
    })
}

fn written(value: &Value, is_pretty: bool) -> String {
    if is_pretty { format!("{value:#}") } else { value.to_string() }
}

const PROSE: &str = r"(So( [a-z]{1,5}| \[1\]| \{x\}| a\[0\]| \[it\]\(x\)| 名|,){0,6} too\.\n){0,2}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_comes_back_whatever_is_around_it(
        value in values(), before in PROSE, after in PROSE, fence in "(```(json)?)?", is_pretty: bool, has_crlf: bool,
    ) {
        let close = if fence.is_empty() { "" } else { "```" };
        let answer = format!("{before}{fence}\n{}\n{close}\n{after}", written(&value, is_pretty));
        let answer = if has_crlf { answer.replace('\n', "\r\n") } else { answer };
        prop_assert_eq!(schema(json!({})).read(&answer), Ok(value));
    }

    #[test]
    fn no_part_of_a_cut_off_value_passes_for_the_whole(value in values(), cut: prop::sample::Index, is_pretty: bool) {
        let text = written(&json!({"a": value}), is_pretty);
        let start = &text[..text.floor_char_boundary(cut.index(text.len()))];
        let read = schema(json!({})).read(&format!("Here:\n```json\n{start}"));
        prop_assert!(read.is_err(), "{:?}", read);
    }

    #[test]
    fn whatever_is_read_from_any_text_fits(answer in r#"([{}\[\]",:\\ \n1名]|"n"|\{"n":1\}|```){0,24}"#) {
        if let Ok(value) = counter().read(&answer) {
            prop_assert!(value["n"].is_u64());
        }
    }
}
