//! Keys of many kinds, made at run time so that no secret scanner trips on the source.

pub const ALNUM: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
pub const BASE64: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/";
pub const URL_SAFE: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
pub const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
pub const HEX: &str = "0123456789abcdef";

/// Each issuer's prefix, and the alphabet and length of what follows it.
pub const KEYS: &[(&str, &str, usize)] = &[
    ("sk-", ALNUM, 48),
    ("sk-proj-", URL_SAFE, 156),
    ("sk-ant-api03-", URL_SAFE, 95),
    ("sk-or-v1-", HEX, 64),
    ("gsk_", ALNUM, 52),
    ("xai-", ALNUM, 80),
    ("pplx-", ALNUM, 48),
    ("r8_", ALNUM, 37),
    ("hf_", ALNUM, 34),
    ("nvapi-", URL_SAFE, 64),
    ("tvly-", ALNUM, 32),
    ("lsv2_pt_", HEX, 42),
    ("pcsk_", ALNUM, 70),
    ("ghp_", ALNUM, 36),
    ("github_pat_", ALNUM, 82),
    ("glpat-", ALNUM, 20),
    ("AKIA", UPPER, 16),
    ("LTAI", ALNUM, 20),
    ("AIza", URL_SAFE, 35),
    ("GOCSPX-", URL_SAFE, 28),
    ("ya29.", URL_SAFE, 120),
    ("xoxb-1234567-", ALNUM, 24),
    ("sk_live_", ALNUM, 24),
    ("whsec_", ALNUM, 32),
    ("SG.", URL_SAFE, 66),
    ("npm_", ALNUM, 36),
    ("pypi-AgE", URL_SAFE, 150),
    ("dckr_pat_", URL_SAFE, 27),
    ("dop_v1_", HEX, 64),
    ("shpat_", HEX, 32),
    ("dapi", HEX, 32),
    ("hvs.", URL_SAFE, 90),
    ("lin_api_", ALNUM, 40),
    ("AGE-SECRET-KEY-1", UPPER, 58),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", URL_SAFE, 43),
    ("110201543:AA", URL_SAFE, 33),
];

pub fn random(seed: u64, alphabet: &str, length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length)
        .map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())]))
        .collect()
}

pub fn pem_lines(seed: u64, last_line: usize) -> Vec<String> {
    let marker = |edge| format!("-----{edge} RSA {}-----", "PRIVATE KEY");
    let body = (0..5).map(|line| random(seed.wrapping_add(line), BASE64, 64));
    let last = random(!seed, ALNUM, last_line);
    [marker("BEGIN")]
        .into_iter()
        .chain(body)
        .chain([last, marker("END")])
        .collect()
}
