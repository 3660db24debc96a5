//! A browser for the tests to drive. The benchmark of the page uses it too.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const TIMEOUT: Duration = Duration::from_secs(180);

/// Headless chromium with one tab, driven through the DevTools protocol on a pipe.
pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn showing(url: &str) -> Self {
        let mut browser = Self::start();
        let tab =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call(
            "Target.attachToTarget",
            json!({"targetId": tab, "flatten": true}),
        );
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.load("Page.navigate", json!({"url": url}));
        browser
    }

    /// Makes a call that loads a page, and waits until it has.
    pub fn load(&mut self, method: &str, params: Value) {
        self.events
            .retain(|event| event["method"] != "Page.domContentEventFired");
        self.call(method, params);
        while self.events("Page.domContentEventFired").is_empty() {
            self.events.push(
                self.messages
                    .recv_timeout(TIMEOUT)
                    .expect("the page did not load"),
            );
        }
    }

    /// Runs a script that changes the address, and waits for the new view.
    pub fn navigate(&mut self, script: &str) {
        self.eval(&format!(
            "new Promise(done => {{ addEventListener('hashchange', () => done()); {script} }})"
        ));
    }

    pub fn open(&mut self, view: &str) {
        self.navigate(&format!("location.hash = {}", json!(view)));
    }

    /// The rows of the tables within an element, each with ` | ` between its cells.
    pub fn rows(&mut self, selector: &str) -> Vec<String> {
        let cells = r"row => [...row.cells].map(it => it.innerText.trim().replace(/\s+/g, ' ')).join(' | ')";
        serde_json::from_value(self.eval(&format!(
            "[...document.querySelectorAll('{selector} tbody tr')].map({cells})"
        )))
        .unwrap()
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = if key == "Enter" { (13, "\r") } else { (0, key) };
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code}),
        );
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyUp", "key": key}),
        );
    }

    fn start() -> Self {
        let path = std::env::var_os("PATH").unwrap();
        let on_path = |name| {
            std::env::split_paths(&path)
                .map(|folder| folder.join(name))
                .find(|file| file.is_file())
        };
        let program = ["chromium", "chromium-browser", "google-chrome"]
            .into_iter()
            .find_map(on_path);
        let profile = TempDir::new().unwrap();
        // chromium refuses to start as root with its sandbox on.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            // The protocol's pipes are descriptors 3 and 4.
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .arg(program.expect("chromium is not on PATH"))
            .args([
                "--headless",
                "--remote-debugging-pipe",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
            ])
            .args([
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
            ])
            .args([
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--no-proxy-server",
                "--log-level=3",
            ])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, messages)) = (
            BufReader::new(process.stdout.take().unwrap()),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            output
                .split(0)
                .map_while(Result::ok)
                .try_for_each(|it| sender.send(serde_json::from_slice(&it).unwrap()))
        });
        Self {
            process,
            messages,
            session: None,
            events: Vec::new(),
            _profile: profile,
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.process
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{request}\0").as_bytes())
            .unwrap();
        loop {
            let mut message = self
                .messages
                .recv_timeout(TIMEOUT)
                .expect("the browser did not answer");
            if message["id"] == 1 {
                assert_eq!(message["error"], Value::Null, "{method}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert_eq!(answer["exceptionDetails"], Value::Null, "{expression}");
        answer["result"]["value"].take()
    }

    /// What a reader can see of an element.
    pub fn text(&mut self, selector: &str) -> String {
        self.eval(&format!("document.querySelector('{selector}').innerText"))
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn count(&mut self, selector: &str) -> Value {
        self.eval(&format!("document.querySelectorAll('{selector}').length"))
    }

    pub fn search(&mut self, words: &str) {
        self.eval(
            "document.getElementById('search').focus(); document.getElementById('search').select()",
        );
        self.call("Input.insertText", json!({"text": words}));
    }

    pub fn events(&self, method: &str) -> Vec<&Value> {
        self.events
            .iter()
            .filter(|event| event["method"] == method)
            .collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It shuts down, with its helpers, when the pipe closes.
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(TIMEOUT).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
