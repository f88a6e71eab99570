#[path = "../../tests/cli/support/keys.rs"]
mod keys;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::keys::*;
use super::*;

/// `§` stands for the secret.
#[track_caller]
fn assert_masks(path: &str, template: &str, secret: &str) {
    assert_eq!(
        redact_file(path, &template.replace('§', secret)),
        template.replace('§', MASK)
    );
}

#[test]
fn passwords_that_people_choose_are_masked() {
    for password in [
        "Tr0ub4dor!3",
        "Summer2024",
        "correct-horse-battery",
        "SuperSecret123!",
    ] {
        for (path, template) in [
            (".env", "DB_PASSWORD=§\r\nDEBUG=1"),
            ("deploy/.env.production", "export SMTP_PASS = § # mail"),
            ("a.yaml", "db:\n  password: §\n"),
            ("a.yaml", "- name: DB_PASSWORD\n  value: §\n"),
            ("a.yaml", "password: ${DB_PASSWORD:-§}"),
            ("a.json", r#"{"clientSecret": "§", "id": 1}"#),
            ("a.json", r#"{"body": "{\"password\": \"§\"}"}"#),
            ("a.toml", "password = '§'"),
            ("a.xml", "<password>§</password>"),
            ("a.py", "connect(user='bob', password='§')"),
            ("a.py", "SECRET_KEY = os.getenv('SECRET_KEY', '§')"),
            ("a.py", "if password == '§':"),
            ("a.js", "const p = process.env.DB_PASSWORD || '§';"),
            ("a.sh", "PGPASSWORD=§ psql; tool --password § -v"),
            ("a.cs", r#"Open("Server=db;Password=§;Pooling=true")"#),
            ("a.py", "URL = 'postgres://app:§@db:5432/app'"),
        ] {
            assert_masks(path, template, password);
        }
    }
}

#[test]
fn code_names_placeholders_and_weak_defaults_stay_readable() {
    let code = r#"
        api_key = os.environ["OPENAI_API_KEY"]
        token = os.getenv("GITHUB_TOKEN", "")
        password = config.get("db.password2")
        password = getpass("Password: ")
        print("Password: " + user1 + "!")
        secret = secrets.token_urlsafe(32)
        self.api_key = api_key or settings.oauth2_client_secret_v2
        DB_PASSWORD=read_password2()
        SECRET_ENV = "AWS_SECRET_ACCESS_KEY"; S3_SECRET = "S3_SECRET"
        SECRET_KEY = "dev-secret-key"; JWT_SECRET = "change-me-in-production-2"
        password = "changeme"; password = "admin123"; password = "123456"; passwd = "P@ssw0rd"
        labels = {"password": "Enter your password (8+ characters)", "secret": "请输入密钥"}
        key = "claude-3-5-sonnet-20241022"; tokenizer = "Qwen/Qwen2.5-7B-Instruct"
        headers = {"Authorization": f"Bearer {token}"}
        api_key = "sk-your-api-key-goes-right-here"; other = "<YOUR_API_KEY_1>"
        if key.startswith("sk-ant-") or re.match(r"ghp_[A-Za-z0-9]{36}", key): pass
        url = f"postgres://{user}:{password}@db/app"; local = "postgres://postgres:postgres@db/app"
        link = "https://example.com:8080/@scope/pkg"; clone = "ssh://git@example.com/a/b"
        name = "task-0123456789abcdef0123456789abcdef"; css = "sk-fading-circle-container-large"
        token: process.env.K8S_TOKEN, key: "k8s-metrics-endpoint", "@inquirer/password": "^3.0.1"
        META_KEY = "io.modelcontextprotocol/info"; lines.append("password="+c.Password+"!")
        patterns = {"GENERIC_SECRET": r"(?:secret|token)=\w{8}", "url": r"mysql://[^:]+:[^@]+@"}
        commit = "04d809ceab9df28f9adaed044884180159172930"
        if text.startswith("-----BEGIN PRIVATE KEY-----"):
            subprocess.run(command, shell=True)
            return load_pem_private_key(text.removesuffix("-----END PRIVATE KEY-----"))
    "#;
    let config = "password: changeme\napi_key: ${OPENAI_API_KEY}\ntoken: ${{ secrets.GITHUB_TOKEN }}\nsecret: !env JWT_1\nDB_PASSWORD=$PASSWORD_2\nAPI_KEY=\nNEXT=1\nmax_tokens: 4096\npassword_file: /run/secrets/db1\npassword: false\nDB_PASSWORD: ${DB_PASSWORD:?DB_PASSWORD is required}\n";
    let crosses = format!("GITHUB_TOKEN=ghp_{}", "x".repeat(36));
    for (path, text) in [
        ("a.py", code),
        ("a.yaml", config),
        (".env.example", &crosses),
    ] {
        let redacted = redact_file(path, text);
        assert_eq!(redacted.lines().find(|line| line.contains(MASK)), None);
        assert!(matches!(redacted, Cow::Borrowed(_)));
    }
}

#[test]
fn a_webhook_keeps_its_host() {
    let secret = format!(
        "T0{}/B0{}/{}",
        random(1, UPPER, 9),
        random(2, UPPER, 9),
        random(3, ALNUM, 24)
    );
    assert_masks(
        "a.py",
        "post('https://hooks.slack.com/services/§')",
        &secret,
    );
}

#[test]
fn our_own_secrets_are_masked_whatever_they_look_like() {
    let secret = "an own\nsécret phrase";
    let text = format!("refused:x{secret}y");
    assert_eq!(redact(&text), text);
    for protected in [secret, "password", "EMPTY"] {
        protect(protected);
    }
    assert_eq!(redact(&text), "refused:x[REDACTED]\n[REDACTED]y");
    assert_eq!(redact_file("a.py", &text), redact(&text));
    assert_eq!(redact("an EMPTY password"), "an EMPTY password");
}

/// Were any look ahead unbounded, this would run for hours.
#[test]
fn a_megabyte_of_near_misses_is_left_alone() {
    for piece in [
        "sk-a-",
        "key",
        "key=a ",
        "://a:",
        "-----BEGIN PRIVATE KEY-----",
    ] {
        let text = piece.repeat((1 << 20) / piece.len());
        assert_eq!(redact(&text).len(), text.len(), "{piece}");
    }
}

fn fragments() -> impl Strategy<Value = String> {
    const GLUE: &[&str] = &[
        "password",
        "API_KEY",
        "token",
        "=",
        ": ",
        "\"",
        "'",
        "\n",
        "\r\n",
        "\\n",
        " ",
        "://",
        "@",
        ":",
        "é",
        "密",
        "sk-",
        ".eyJ",
        "Bearer ",
        MASK,
        "-----BEGIN PRIVATE KEY-----",
        "-----END PRIVATE KEY-----",
    ];
    let key = (prop::sample::select(KEYS), any::<u64>()).prop_map(
        |((prefix, alphabet, length), seed)| format!("{prefix}{}", random(seed, alphabet, length)),
    );
    let piece = prop_oneof![8 => prop::sample::select(GLUE).prop_map(String::from), 1 => key, 2 => "[A-Za-z0-9+/]{1,70}", 1 => ".{0,4}"];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_kind_of_key_is_masked_wherever_it_stands(seed: u64, template in prop::sample::select(&["§", "x = '§'", "# use §.", r#""a\n§\n""#, "?q=§&r=1", "é§é"][..])) {
        for (prefix, alphabet, length) in KEYS {
            assert_masks("a.py", template, &format!("{prefix}{}", random(seed, alphabet, *length)));
        }
    }

    #[test]
    fn keys_with_no_prefix_are_masked_where_they_are_assigned(seed: u64, alphabet in prop::sample::select(&[ALNUM, BASE64, URL_SAFE, HEX][..]), length in 32..300usize) {
        for (path, template) in [
            ("credentials", "aws_secret_access_key = §"),
            (".env", "MISTRAL_API_KEY=§"),
            (".npmrc", "//example.com/:_authToken=§"),
            ("a.yml", "api-key: § # live"),
            ("a.yml", "token: >-\n  §\n"),
            ("a.py", "api_key: str = Field(default=\"§\")"),
            ("a.py", "AUTH_TOKEN = (\n    '§'\n)"),
            ("a.py", "os.environ['SERPER_API_KEY'] = '§'"),
            ("a.rs", "const TOKEN: &str = \"§\";"),
            ("a.go", "apiKey := `§`"),
            ("a.js", "{ Authorization: 'Basic §' }"),
            ("a.md", "curl -H 'Authorization: Bearer §' 'https://example.com/?api_key=§&a=1'"),
            ("Dockerfile", "ENV API_TOKEN §"),
            ("a.cs", "\"AccountName=a;AccountKey=§;\""),
        ] {
            assert_masks(path, template, &random(seed, alphabet, length));
        }
    }

    #[test]
    fn no_line_of_a_private_key_is_left(seed: u64, last_line in 4..64usize, joint in prop::sample::select(&["\n", "\r\n", "\n    ", "\n# ", "\n// ", "\\n", "\\\\n", "\\r\\n", "\\n\" +\n  \"", "\");\nout.append(\"", "\", \""][..])) {
        let lines = pem_lines(seed, last_line);
        let mut expected = vec![MASK; lines.len()];
        (expected[0], expected[7]) = (&lines[0], &lines[7]);
        let text = format!("x = \"{}\"\nrun()", lines.join(joint));
        prop_assert_eq!(redact(&text), format!("x = \"{}\"\nrun()", expected.join(joint)));
        let cut_short = lines[..4].join(joint).replace('/', if joint == "\\n" { "\\/" } else { "/" });
        prop_assert_eq!(redact(&cut_short), expected[..4].join(joint));
    }

    #[test]
    fn masking_moves_no_line_and_is_done_in_one_go(text in fragments(), path in prop::sample::select(&["a.py", ".env"][..])) {
        let once = redact_file(path, &text);
        prop_assert_eq!(once.lines().count(), text.lines().count());
        prop_assert_eq!(once.matches("\r\n").count(), text.matches("\r\n").count());
        prop_assert_eq!(redact_file(path, &once), once.clone());
    }
}
