//! SSH signatures, made and checked by the user's own `ssh-keygen`, as git does it. Passphrases,
//! agents, hardware keys and certificates then work as they do elsewhere, and we never read a key.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, ensure};

use crate::text::one_line;

/// Keeps a signature on a card from passing for one on a commit, and the other way round.
const NAMESPACE: &str = "depthscore";

/// An armoured signature. `key` is a private key, or the public half of one that an agent holds.
pub fn sign(statement: &str, key: &Path) -> anyhow::Result<String> {
    // The statement goes in a file, so that standard input stays free for a passphrase.
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let file = folder.path().join("card");
    fs::write(&file, statement).context("cannot write a temporary file")?;
    let output = run(keygen("sign")
        .arg("-q")
        .arg("-f")
        .arg(key)
        .arg(&file)
        .stdin(Stdio::inherit()))?;
    ensure!(
        output.status.success(),
        "ssh-keygen cannot sign with {}: {}. Name a private key, or the .pub file of a key in your agent",
        key.display(),
        complaint(&output)
    );
    let signature =
        fs::read_to_string(file.with_extension("sig")).context("ssh-keygen wrote no signature")?;
    Ok(signature.replace("\r\n", "\n"))
}

/// A signature and the statement that it is said to be of.
pub struct Signed<'a> {
    pub statement: &'a str,
    pub signature: &'a str,
}

impl Signed<'_> {
    /// The fingerprint of the key that made the signature, whoever owns it. `None` if the signature
    /// is not of this statement.
    pub fn key(&self) -> anyhow::Result<Option<String>> {
        let output = self.check(&mut keygen("check-novalidate"))?;
        let said = String::from_utf8_lossy(&output.stdout);
        let fingerprint = said.split_whitespace().last().map(str::to_owned);
        Ok(fingerprint.filter(|_| output.status.success()))
    }

    /// What `ssh-keygen` has against this principal's use of the key, if anything.
    pub fn objection(
        &self,
        allowed_signers: &Path,
        principal: &str,
    ) -> anyhow::Result<Option<String>> {
        let output = self.check(
            keygen("verify")
                .arg("-f")
                .arg(allowed_signers)
                .args(["-I", principal]),
        )?;
        Ok((!output.status.success()).then(|| complaint(&output)))
    }

    fn check(&self, command: &mut Command) -> anyhow::Result<Output> {
        let stage = || -> std::io::Result<(File, tempfile::NamedTempFile)> {
            let (mut statement, mut signature) =
                (tempfile::tempfile()?, tempfile::NamedTempFile::new()?);
            statement.write_all(self.statement.as_bytes())?;
            statement.rewind()?;
            signature.write_all(self.signature.as_bytes())?;
            Ok((statement, signature))
        };
        let (statement, signature) = stage().context("cannot write a temporary file")?;
        run(command.arg("-s").arg(signature.path()).stdin(statement))
    }
}

fn keygen(operation: &str) -> Command {
    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", operation, "-n", NAMESPACE]);
    command
}

fn run(command: &mut Command) -> anyhow::Result<Output> {
    (command.output())
        .context("cannot run ssh-keygen; install OpenSSH 8.2 or newer, and put it on PATH")
}

fn complaint(output: &Output) -> String {
    let said = one_line(&String::from_utf8_lossy(&output.stderr));
    said.trim_end_matches('.').to_owned()
}
