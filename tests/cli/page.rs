//! The page of `demarc map`, in a real browser.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::map::{ESTATE, estate};
use crate::{Folder, assert_has, assert_lacks};

/// Only so that a browser that hangs does not hang the tests.
const PATIENCE: Duration = Duration::from_secs(120);

/// Headless chromium with one tab, driven through the DevTools protocol on a pipe.
struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    fn showing_map_of(folder: &Folder) -> Self {
        folder.write("map.html", folder.run(&format!("{ESTATE} --output html")).stdout);
        let mut browser = Self::start();
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({"url": format!("file://{}", folder.path("map.html").display())}));
        browser.eval("document.readyState == 'complete' || new Promise(done => addEventListener('load', done))");
        browser
    }

    fn start() -> Self {
        let path = std::env::var_os("PATH").unwrap();
        let on_path = |name| std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
        let program = ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(on_path);
        let profile = TempDir::new().unwrap();
        // chromium refuses to start as root with its sandbox on.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            // The protocol's pipes are descriptors 3 and 4.
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .arg(program.expect("chromium is not on PATH"))
            .args(["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run"])
            .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
            .args(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--log-level=3"])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output.split(0).map_while(Result::ok).try_for_each(|it| sender.send(serde_json::from_slice(&it).unwrap()))
        });
        Self { process, messages, session: None, events: Vec::new(), _profile: profile }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("the browser did not answer");
            if message["id"] == 1 {
                assert_eq!(message["error"], Value::Null, "{method}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert_eq!(answer["exceptionDetails"], Value::Null, "{expression}");
        answer["result"]["value"].take()
    }

    /// What a reader can see of an element.
    fn text(&mut self, selector: &str) -> String {
        self.eval(&format!("document.querySelector('{selector}').innerText")).as_str().unwrap().to_owned()
    }

    fn count(&mut self, selector: &str) -> Value {
        self.eval(&format!("document.querySelectorAll('{selector}').length"))
    }

    fn search(&mut self, words: &str) {
        self.eval("document.getElementById('search').focus(); document.getElementById('search').select()");
        self.call("Input.insertText", json!({"text": words}));
    }

    fn events(&self, method: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["method"] == method).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It shuts down, with its helpers, when the pipe closes.
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(PATIENCE).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn shows_the_example_in_light_and_dark() {
    let mut browser = Browser::showing_map_of(&estate());
    assert_has(&browser.text("#overlaps"), "1 assumed");
    assert_has(&browser.text("#boundaries summary"), "assumed ConfigMap shop/database");
    assert_has(&browser.text("#boundaries pre"), "kind: Claim\nmetadata:\n  name: \"data-configmap-shop-database\"");
    assert_has(&browser.text("#findings"), "seam/quota");
    for part in ["shop.example.com", "30s", "STRICT", "DENY dry run", "spiffe://cluster.local/ns/shop/sa/default"] {
        assert_has(&browser.text("#tenants"), part);
    }
    assert_eq!(browser.count("svg .edge"), 3);
    for (scheme, colour) in [("light", "rgb(245, 246, 248)"), ("dark", "rgb(17, 21, 28)")] {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
        assert_eq!(browser.eval("getComputedStyle(document.body).backgroundColor"), colour);
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn search_finds_one_tenant_among_hundreds() {
    let folder = estate();
    let tenant = |n: usize| {
        let spec = format!("{{namespaces: [t{n}], hosts: [t{n}.example.org], dependencies: [payments/api]}}");
        format!("---\napiVersion: demarc.dev/v1\nkind: Tenant\nmetadata: {{name: team-{n}}}\nspec: {spec}\n")
    };
    folder.write("policy/many.yaml", (100..500).map(tenant).collect::<String>());
    let mut browser = Browser::showing_map_of(&folder);
    assert_lacks(&browser.text("main"), "t345.example.org");

    browser.search("TEAM-345");
    assert_eq!(browser.text("#matches"), "2 matches");
    assert_has(&browser.text("main"), "t345.example.org");
    assert_lacks(&browser.text("#tenants"), "team-346");
    assert_lacks(&browser.text("main"), "Boundaries");
    assert_eq!([browser.count(".edge:not([hidden])"), browser.count(".node:not([hidden])")], [1, 2]);
    assert_eq!(browser.eval("document.querySelector('svg').viewBox.baseVal.height"), 36);

    browser.search("public gateway");
    assert_has(&browser.text("main"), "Gateway istio-ingress/public");
    browser.search("no-such-thing");
    assert_eq!((browser.text("#matches"), browser.text("main")), ("0 matches".to_owned(), String::new()));
    browser.search(" ");
    assert_has(&browser.text("#tenants"), "team-346");
    assert_lacks(&browser.text("main"), "t345.example.org");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn markup_stays_text_and_nothing_is_requested() {
    let (folder, tripwire) = (estate(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/", tripwire.local_addr().unwrap());
    let markup = format!("\"'></pre></title><img src={url}><script>window.ran=1</script>");
    let route = |note: &str| {
        let metadata =
            json!({"name": markup, "namespace": "shop", "annotations": {&markup: format!("{note}{markup}")}});
        let http = json!([{"name": markup, "route": [{"destination": {"host": markup}}]}]);
        let spec = json!({"hosts": [markup], "http": http});
        json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": metadata, "spec": spec})
    };
    folder.write("application/route.json", route("ours").to_string());
    folder.write("data/<img src=x>.json", route("theirs").to_string());
    folder.write("data/<img src=y>.yaml", "apiVersion: [");
    let (metadata, spec) = (json!({"name": markup, "namespace": "shop"}), json!({"serviceAccountName": markup}));
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    folder.write("application/pod.json", pod.to_string());
    let spec = json!({"namespaces": ["odd"], "contact": markup, "repository": markup});
    let tenant = json!({"apiVersion": "demarc.dev/v1", "kind": "Tenant", "metadata": {"name": "odd"}, "spec": spec});
    folder.write("policy/odd.yaml", tenant.to_string());

    let mut browser = Browser::showing_map_of(&folder);
    assert_has(&browser.text("#boundaries"), &format!("theirs{markup}"));
    assert_has(&browser.text("#findings"), &markup);
    assert_has(&browser.text("#tenants"), &markup);
    assert_has(&browser.text("#tenants"), &format!("/ns/shop/sa/{markup}"));
    assert_has(&browser.text("#tenants"), &format!("Pod shop/{markup}"));
    assert_has(&browser.text("#errors"), "<img src=y>");
    browser.search(&markup);
    assert_has(&browser.text("main"), &markup);
    assert_eq!((browser.count("img, script"), browser.eval("window.ran")), (json!(1), Value::Null));
    assert_eq!(browser.events("Network.requestWillBeSent").len(), 1, "only the page itself");
    for complaint in ["Log.entryAdded", "Runtime.exceptionThrown"] {
        assert_eq!(browser.events(complaint), Vec::<&Value>::new());
    }

    // Had anything got past the escaping, the page's own policy would stop it.
    let violation = "new Promise(done => document.onsecuritypolicyviolation = event => done(event.effectiveDirective))";
    assert_eq!(browser.eval(&format!("new Image().src = '{url}'; {violation}")), "img-src");
    assert_eq!(browser.eval(&format!("fetch('{url}').catch(() => {{}}); {violation}")), "connect-src");
    drop(browser);
    tripwire.set_nonblocking(true).unwrap();
    assert_eq!(tripwire.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
