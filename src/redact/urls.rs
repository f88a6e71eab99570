//! Credentials in a URL's authority: `scheme://user:password@host`.

use super::value::{is_key, is_password};
use super::{Span, run_from};

const MAX_AUTHORITY_BYTES: usize = 512;

pub fn find(text: &[u8], spans: &mut Vec<Span>) {
    for at in memchr::memmem::find_iter(text, "://") {
        let start = at + "://".len();
        let authority = run_from(text, start, MAX_AUTHORITY_BYTES, |byte| {
            !byte.is_ascii_whitespace() && !b"/\"'`\\".contains(&byte)
        });
        let Some(login) = memchr::memrchr(b'@', authority).and_then(|end| authority.get(..end))
        else {
            continue;
        };
        let mut parts = login.splitn(2, |byte| *byte == b':');
        let user = parts.next().unwrap_or_default();
        if is_key(user) {
            spans.push(start..start + user.len());
        }
        if parts
            .next()
            .is_some_and(|password| is_password(password) && password != user)
        {
            spans.push(start + user.len() + 1..start + login.len());
        }
    }
}
