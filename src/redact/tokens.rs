//! Keys that their issuers mark with a prefix.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::value::{is_stand_in, looks_random};
use super::{Span, run_before, run_from};

/// So much of a key is enough to judge it by.
const JUDGED_BYTES: usize = 96;

struct Kind {
    signs: &'static [&'static str],
    place: Place,
    /// What may follow the sign, beside letters and digits.
    marks: &'static [u8],
    min_after: usize,
}

/// Where the sign stands in relation to the secret.
#[derive(Clone, Copy)]
enum Place {
    Start,
    Inside,
    /// It is an address, which tells an auditor where data goes, and stays.
    Before,
}

const fn key(signs: &'static [&'static str], marks: &'static [u8], min_after: usize) -> Kind {
    Kind {
        signs,
        place: Place::Start,
        marks,
        min_after,
    }
}

const KINDS: &[Kind] = &[
    // OpenAI, Anthropic, OpenRouter, DeepSeek, Langfuse and many more
    key(&["sk-"], b"-_", 20),
    // Groq, xAI, Perplexity, Replicate, Cerebras
    key(&["gsk_", "xai-", "pplx-", "r8_", "csk-"], b"", 32),
    // Hugging Face
    key(&["hf_"], b"", 30),
    // NVIDIA, Tavily, LangSmith, Pinecone
    key(&["nvapi-", "tvly-", "lsv2_", "pcsk_"], b"-_", 28),
    // GitHub
    key(
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        b"_",
        30,
    ),
    // GitLab
    key(&["glpat-", "glrt-", "gldt-", "glptt-"], b"-_.", 20),
    // AWS access key ids
    key(&["AKIA", "ASIA"], b"", 16),
    // Alibaba Cloud
    key(&["LTAI"], b"", 16),
    // Google: API keys, OAuth client secrets and access tokens
    key(&["AIza"], b"-_", 30),
    key(&["GOCSPX-", "ya29."], b"-_.", 24),
    // Slack
    key(
        &[
            "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-",
        ],
        b"-",
        20,
    ),
    // Stripe
    key(
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"],
        b"+/=",
        20,
    ),
    // SendGrid
    key(&["SG."], b"-_.", 60),
    // npm, DigitalOcean, Shopify, Databricks, Supabase, Linear, Notion, Postman
    key(
        &[
            "npm_", "dop_v1_", "doo_v1_", "shpat_", "shpss_", "dapi", "sbp_", "lin_api_", "ntn_",
        ],
        b"",
        32,
    ),
    key(&["PMAK-"], b"-", 50),
    // PyPI, Docker Hub, Vault, Grafana, Atlassian, age
    key(
        &[
            "pypi-AgE",
            "dckr_pat_",
            "hvs.",
            "glsa_",
            "ATATT3",
            "AGE-SECRET-KEY-1",
        ],
        b"-_=",
        24,
    ),
    // A PEM block in base64, as in a kubeconfig
    key(&["LS0tLS1CRUdJTi"], b"+/=", 64),
    // JSON Web Tokens
    Kind {
        signs: &[".eyJ"],
        place: Place::Inside,
        marks: b"-_.",
        min_after: 20,
    },
    // Telegram bots
    Kind {
        signs: &[":AA"],
        place: Place::Inside,
        marks: b"-_",
        min_after: 32,
    },
    Kind {
        signs: &[
            "hooks.slack.com/services/",
            "discord.com/api/webhooks/",
            "discordapp.com/api/webhooks/",
        ],
        place: Place::Before,
        marks: b"-_/",
        min_after: 40,
    },
];

fn signs() -> impl Iterator<Item = (&'static str, &'static Kind)> {
    KINDS
        .iter()
        .flat_map(|kind| kind.signs.iter().map(move |sign| (*sign, kind)))
}

static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(signs().map(|(sign, _)| sign))
        .expect("a few literals")
});

pub fn find(text: &[u8], spans: &mut Vec<Span>) {
    let mut masked_to = 0;
    for sign in SIGNS.find_iter(text) {
        if sign.start() >= masked_to
            && let Some((_, kind)) = signs().nth(sign.pattern().as_usize())
            && let Some(span) = kind.secret_at(text, sign.range())
        {
            masked_to = span.end;
            spans.push(span);
        }
    }
}

impl Kind {
    fn secret_at(&self, text: &[u8], sign: Span) -> Option<Span> {
        let start = match self.place {
            Place::Start => starts_word(text, sign.start).then_some(sign.start)?,
            Place::Before => sign.end,
            Place::Inside => {
                let head = run_before(text, sign.start, 512, |byte| byte.is_ascii_alphanumeric());
                let start = sign.start - head.len();
                // The letter of an escape such as `\n` is no part of it.
                let is_escaped = text.get(..start)?.ends_with(b"\\");
                (head.len() >= 8).then_some(start + usize::from(is_escaped))?
            }
        };
        let belongs = |byte: u8| byte.is_ascii_alphanumeric() || self.marks.contains(&byte);
        let sample = run_from(text, sign.end, JUDGED_BYTES, belongs);
        let is_name = !sample.iter().all(u8::is_ascii_alphanumeric) && !looks_random(sample);
        if sample.len() < self.min_after || is_name || is_stand_in(sample) {
            return None;
        }
        let body = run_from(text, sign.end, usize::MAX, belongs);
        Some(start..sign.end + body.strip_suffix(b".").unwrap_or(body).len())
    }
}

/// Also after an escape, as in `\nsk-…` or `%3Dsk-…`.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text.get(..at).unwrap_or_default() {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => {
            true
        }
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
