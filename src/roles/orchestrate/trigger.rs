//! Whether a message opens by asking for orchestrate mode.

/// Enough for the phrase and its clause, so that a long message costs no more than a short one.
const OPENING_CHARS: usize = 200;

const COURTESIES: &[&str] =
    &["please", "pls", "now", "ok", "okay", "let's", "lets", "请", "請", "麻烦", "你", "帮我", "现在", "好的"];
const VERBS: &[&str] = &[
    "use",
    "enter",
    "enable",
    "activate",
    "start",
    "switch to",
    "switch into",
    "turn on",
    "go into",
    "run in",
    "work in",
    "使用",
    "用",
    "采用",
    "启用",
    "啟用",
    "开启",
    "打开",
    "启动",
    "进入",
    "切换到",
    "切换至",
    "以",
];
const NAMES: &[&str] = &["orchestrate", "orchestrator", "orchestration", "编排"];
const MODES: &[&str] = &["mode", "模式"];
/// After the phrase, these make it the subject of a remark or a question, or take it back.
const REMARKS: &[&str] = &[
    "?", "？", "=", "'s", "’s", "is", "isn't", "was", "means", "does", "doesn't", "did", "didn't", "has", "seems",
    "fails", "failed", "or", "vs", "not", "never", "off", "的", "是", "时", "后", "之后", "以后", "会", "有", "能",
    "可以", "不了", "不行", "不好", "没", "吗", "呢", "还是", "和", "与", "失败", "报错", "就不",
];
const QUOTES: &[char] = &['"', '\'', '`', '*', '“', '”', '「', '」', '/'];

pub fn asks_for_orchestration(message: &str) -> bool {
    let opening = message.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let opening: String = opening.chars().take(OPENING_CHARS).flat_map(char::to_lowercase).collect();
    let words: Vec<_> = opening.split([' ', '\t', '\u{a0}', '\u{3000}']).filter(|word| !word.is_empty()).collect();
    after_phrase(&words.join(" ")).is_some_and(|rest| !is_remark(rest))
}

fn after_phrase(mut text: &str) -> Option<&str> {
    while let Some(rest) = after_any(text, COURTESIES) {
        text = rest.trim_start_matches([' ', ',', '，']);
    }
    let text = after_any(text, VERBS)?.trim_start();
    let text = after_any(text, &["the"]).unwrap_or(text).trim_start().trim_start_matches(QUOTES);
    let text = NAMES.iter().find_map(|name| text.strip_prefix(name))?;
    after_any(text.trim_start_matches(QUOTES).trim_start_matches([' ', '-', '_']), MODES)
}

fn is_remark(rest: &str) -> bool {
    let rest = rest.trim_start_matches(' ');
    let clause = rest.split([',', '，', '.', '。', ':', '：', '\n']).next().unwrap_or_default().trim_end();
    let is_question = clause.trim_end_matches(['?', '？']).ends_with(['吗', '呢', '么']);
    is_question
        || [rest, rest.trim_start_matches(QUOTES).trim_start_matches(' ')]
            .iter()
            .any(|it| after_any(it, REMARKS).is_some())
}

/// What follows the first of `phrases` that opens the text and does not end inside an English word.
fn after_any<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    let in_word = |c: char| c.is_ascii_alphanumeric();
    phrases.iter().find_map(|phrase| {
        text.strip_prefix(phrase).filter(|rest| !(phrase.ends_with(in_word) && rest.starts_with(in_word)))
    })
}
