//! The user's git credentials, each offered once and with no prompt.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use git2::{Cred, CredentialType, ErrorClass, ErrorCode};
use secrecy::ExposeSecret;
use url::Url;

use super::patience::within;
use crate::redact;
use crate::snapshot::address::Login;

const KEY_FILES: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

pub struct Credentials<'a> {
    /// From the target's URL.
    login: Option<&'a Login>,
    login_url: Option<Url>,
    own_repository: &'a Path,
    patience: Duration,
    asked_git: bool,
    asked_agent: bool,
    key_files: Vec<PathBuf>,
}

impl<'a> Credentials<'a> {
    pub fn new(
        login: Option<&'a Login>,
        url: &str,
        own_repository: &'a Path,
        patience: Duration,
    ) -> Self {
        let key_files = KEY_FILES
            .iter()
            .rev()
            .filter_map(|name| Some(dirs::home_dir()?.join(".ssh").join(name)));
        Self {
            login,
            login_url: Url::parse(url).ok(),
            own_repository,
            patience,
            asked_git: false,
            asked_agent: false,
            key_files: key_files.filter(|file| file.is_file()).collect(),
        }
    }

    /// libgit2 asks again after each refusal, for as long as it is given something.
    pub fn next(
        &mut self,
        url: &str,
        user: Option<&str>,
        allowed: CredentialType,
    ) -> Result<Cred, git2::Error> {
        let ssh_user = user.unwrap_or("git");
        if allowed.contains(CredentialType::USERNAME) {
            return Cred::username(ssh_user);
        }
        if allowed.contains(CredentialType::SSH_KEY) {
            if !std::mem::replace(&mut self.asked_agent, true)
                && (cfg!(windows) || std::env::var_os("SSH_AUTH_SOCK").is_some())
            {
                return Cred::ssh_key_from_agent(ssh_user);
            }
            if let Some(file) = self.key_files.pop() {
                return Cred::ssh_key(ssh_user, None, &file, None);
            }
        }
        if allowed.contains(CredentialType::USER_PASS_PLAINTEXT)
            && let Ok(url) = Url::parse(url)
            && let Some((user, password)) = self.next_password(&url)
        {
            return Cred::userpass_plaintext(&user, &password);
        }
        Err(git2::Error::new(
            ErrorCode::Auth,
            ErrorClass::Callback,
            "no credentials were accepted",
        ))
    }

    fn next_password(&mut self, url: &Url) -> Option<(String, String)> {
        // After a redirect, another server is asking.
        let is_same_server = self
            .login_url
            .as_ref()
            .is_some_and(|ours| (ours.host(), ours.port()) == (url.host(), url.port()));
        if is_same_server && let Some(login) = self.login.take() {
            let user = login.user.expose_secret();
            let password = login
                .password
                .as_ref()
                .map(|password| password.expose_secret().to_owned());
            return Some((user.to_owned(), password.unwrap_or_default()));
        }
        if std::mem::replace(&mut self.asked_git, true) {
            return None;
        }
        self.ask_git(url)
    }

    /// Git knows every helper and its settings. It runs in our own repository, since the working
    /// directory may be a stranger's, whose configuration could name a helper.
    fn ask_git(&self, url: &Url) -> Option<(String, String)> {
        let mut git = Command::new("git")
            .args(["credential", "fill"])
            .current_dir(self.own_repository)
            .env("GIT_DIR", self.own_repository)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GCM_INTERACTIVE", "never")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let (mut stdin, stdout) = git.stdin.take().zip(git.stdout.take())?;
        let question = format!("url={url}\n\n");
        let answer = within(self.patience, move || {
            stdin.write_all(question.as_bytes())?;
            drop(stdin);
            io::read_to_string(stdout)
        });
        // It has ended by now, unless a helper hangs.
        let _ = git.kill().and_then(|()| git.wait());
        let answer = answer?.ok()?;
        let field = |name: &str| {
            answer
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .map(str::to_owned)
        };
        let password = field("password=")?;
        redact::protect(&password);
        Some((field("username=")?, password))
    }
}
