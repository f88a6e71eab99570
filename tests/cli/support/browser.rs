//! Real Chromium, driven through `chromedriver` from `PATH`. Tests that use it are ignored by default.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

/// WebDriver's codes for keys that have no character.
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

const PATIENCE: Duration = Duration::from_secs(60);
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
];

pub struct Browser {
    driver: Child,
    runtime: Runtime,
    client: reqwest::Client,
    session: String,
}

impl Browser {
    pub fn start() -> Self {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("chromedriver and chromium are on PATH");
        let mut output = BufReader::new(driver.stdout.take().unwrap());
        let port = (&mut output).lines().find_map(|line| {
            let line = line.ok()?;
            let (_, port) = line.split_once("successfully on port ")?;
            port.trim_end_matches('.').parse::<u16>().ok()
        });
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        let mut browser = Self {
            driver,
            runtime: Runtime::new().unwrap(),
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            session: format!("http://127.0.0.1:{}/session", port.unwrap()),
        };
        let mut flags = FLAGS.to_vec();
        flags.extend(is_root().then_some("--no-sandbox"));
        let capabilities = json!({ "capabilities": { "alwaysMatch": {
            "goog:chromeOptions": { "args": flags },
            "goog:loggingPrefs": { "browser": "ALL" },
        }}});
        let created = browser.post("", capabilities);
        browser.session += &format!("/{}", created["sessionId"].as_str().unwrap());
        browser
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url }));
    }

    /// The value of a JavaScript expression. A dialog that the page has opened fails the test.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        let script = format!("return ({expression});");
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        let deadline = Instant::now() + PATIENCE;
        while self.eval(&format!("Boolean({condition})")) != true {
            assert!(
                Instant::now() < deadline,
                "never true: {condition}\n{:?}\n{:?}",
                self.errors(),
                self.texts("body")
            );
            thread::sleep(Duration::from_millis(25));
        }
    }

    /// The text of each element that matches and is on show.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!(
            "[...document.querySelectorAll({})].filter(e => e.checkVisibility()).map(e => e.innerText.trim())",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    /// Focuses an element and types.
    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        let path = format!("{}/value", self.element(selector));
        self.post(&path, json!({ "text": text }));
    }

    /// Presses keys one after the other, wherever the focus is.
    #[track_caller]
    pub fn press(&self, keys: &str) {
        let strokes: Vec<_> = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })))
            .collect();
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": strokes });
        self.post("/actions", json!({ "actions": [keyboard] }));
    }

    /// Sets the screen's width in CSS pixels, and the colour scheme: `light` or `dark`.
    pub fn emulate(&self, width: u32, scheme: &str) {
        let devtools = |command: &str, params: Value| {
            self.post(
                "/goog/cdp/execute",
                json!({ "cmd": command, "params": params }),
            );
        };
        devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false }),
        );
        devtools(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
    }

    /// Exceptions, failed loads and breaches of the content security policy since the last call.
    pub fn errors(&self) -> Vec<String> {
        let log = self.post("/se/log", json!({ "type": "browser" }));
        let entries = log.as_array().unwrap().iter();
        entries
            .filter(|entry| entry["level"] == "SEVERE")
            .map(|entry| entry["message"].to_string())
            .collect()
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        self.wait_until(&format!("document.querySelector({})", json!(selector)));
        let found = self.post(
            "/element",
            json!({ "using": "css selector", "value": selector }),
        );
        format!("/element/{}", found[ELEMENT].as_str().unwrap())
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let value = self.send(Method::POST, path, &body).unwrap()["value"].take();
        assert!(
            value.get("stacktrace").is_none(),
            "{path} {body}: {}",
            value["message"]
        );
        value
    }

    fn send(&self, method: Method, path: &str, body: &Value) -> reqwest::Result<Value> {
        let request = self
            .client
            .request(method, format!("{}{path}", self.session));
        self.runtime.block_on(async {
            request
                .json(body)
                .timeout(2 * PATIENCE)
                .send()
                .await?
                .json()
                .await
        })
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ending the session is what closes Chromium. A failure here must not hide the test's own.
        let _ = self.send(Method::DELETE, "", &json!({}));
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

/// Chromium does not start as root with its sandbox on.
fn is_root() -> bool {
    let id = Command::new("id").arg("-u").output();
    id.is_ok_and(|id| id.stdout.trim_ascii() == b"0")
}
