//! Settings come from flags, then the environment, then a file in the user's config folder.
//!
//! Nothing is read from the working directory. It may be the repository under audit, and whoever
//! chooses the base URL receives the API key.

mod file;
mod key;
mod layers;
#[cfg(test)]
mod tests;

use std::str::FromStr;
use std::time::Duration;

use anyhow::bail;
use clap::ValueEnum;

use crate::endpoint::{Api, BaseUrl, ModelSettings, Prices, RetryPolicy, Usd};
use file::File;
pub use file::file_path;
pub use key::{Key, Source};
use layers::Layers;

const CONTEXT_TOKENS: u64 = 128_000;
const MAX_OUTPUT_TOKENS: u64 = 16_000;
/// A reply is not streamed, and a slow local model or long reasoning takes many minutes.
const TIMEOUT: Duration = Duration::from_secs(30 * 60);
const RETRIES: u32 = 6;
const BACKOFF: Duration = Duration::from_secs(2);

pub struct Resolved {
    pub model: ModelSettings,
    /// Of the settings that are not at their defaults.
    pub sources: Vec<(Key, Source)>,
}

/// `None` if no model is named anywhere.
pub fn resolve(flags: &[(Key, String)]) -> anyhow::Result<Option<Resolved>> {
    let resolved = resolve_from(flags, &variable, &user_file()?)?;
    Ok(resolved.inspect(|resolved| resolved.model.protect_secrets()))
}

/// As [`resolve`], but no key is needed or read.
#[cfg(feature = "temporal")]
pub fn resolve_keyless(flags: &[(Key, String)]) -> anyhow::Result<Option<ModelSettings>> {
    let resolved = resolve_with(flags, &variable, &user_file()?, |_, _| Ok(None))?;
    Ok(resolved.map(|resolved| resolved.model))
}

fn user_file() -> anyhow::Result<File> {
    file_path().map_or_else(|| Ok(File::default()), |path| File::read(&path))
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().into_owned())
}

fn resolve_from(
    flags: &[(Key, String)],
    environment: &dyn Fn(&str) -> Option<String>,
    file: &File,
) -> anyhow::Result<Option<Resolved>> {
    resolve_with(flags, environment, file, |layers, base_url| {
        let key = layers.api_key(base_url)?;
        if key.is_none() && base_url.is_openai() {
            bail!(
                "{base_url} needs a key; set OPENAI_API_KEY, or name another server with --base-url"
            );
        }
        Ok(key)
    })
}

fn resolve_with(
    flags: &[(Key, String)],
    environment: &dyn Fn(&str) -> Option<String>,
    file: &File,
    key_for: fn(&mut Layers<'_>, &BaseUrl) -> anyhow::Result<Option<secrecy::SecretString>>,
) -> anyhow::Result<Option<Resolved>> {
    let mut layers = Layers {
        flags,
        environment,
        file,
        model: None,
        sources: Vec::new(),
    };
    let Some(name) = layers.parsed(Key::Model, model_name)? else {
        if let Some((key, _)) = flags.first() {
            bail!(
                "{} needs a model; name one with --model",
                Source::Flag(*key)
            );
        }
        return Ok(None);
    };
    layers.model = Some(name.clone());

    let named_url = layers.parsed(Key::BaseUrl, BaseUrl::from_str)?;
    let base_url = named_url.map_or_else(|| BaseUrl::OPENAI.parse(), Ok)?;
    let key = key_for(&mut layers, &base_url)?;
    let (context_tokens, max_output_tokens) = sizes(&mut layers)?;
    let model = ModelSettings {
        name,
        base_url,
        key,
        api: layers.parsed(Key::Api, api)?.unwrap_or_default(),
        context_tokens,
        max_output_tokens,
        prices: prices(&mut layers)?,
        reasoning_effort: layers.text(Key::ReasoningEffort),
        temperature: layers.parsed(Key::Temperature, temperature)?,
        safety_identifier: layers.text(Key::SafetyIdentifier),
        retry: RetryPolicy {
            retries: layers.parsed(Key::Retries, count)?.unwrap_or(RETRIES),
            first_backoff: layers.parsed(Key::Backoff, duration)?.unwrap_or(BACKOFF),
        },
        timeout: layers.parsed(Key::Timeout, timeout)?.unwrap_or(TIMEOUT),
    };
    Ok(Some(Resolved {
        model,
        sources: layers.sources,
    }))
}

fn sizes(layers: &mut Layers<'_>) -> anyhow::Result<(u64, u64)> {
    let context = layers
        .parsed(Key::ContextTokens, tokens)?
        .unwrap_or(CONTEXT_TOKENS);
    let output = layers.parsed(Key::MaxOutputTokens, tokens)?;
    let output = output.unwrap_or(MAX_OUTPUT_TOKENS.min(context.div_ceil(4)));
    if output >= context {
        bail!(
            "an output of {output} tokens leaves no room in a context of {context}; lower \
             --max-output-tokens or raise --context-tokens"
        );
    }
    Ok((context, output))
}

fn prices(layers: &mut Layers<'_>) -> anyhow::Result<Option<Prices>> {
    let mut price = |key| layers.parsed(key, Usd::from_str);
    let (cached_input, cache_write) = (price(Key::CachedInputPrice)?, price(Key::CacheWritePrice)?);
    match (price(Key::InputPrice)?, price(Key::OutputPrice)?) {
        (Some(input), Some(output)) => {
            let assumed = Prices::new(input, output);
            Ok(Some(Prices {
                cached_input: cached_input.unwrap_or(assumed.cached_input),
                cache_write: cache_write.unwrap_or(assumed.cache_write),
                ..assumed
            }))
        }
        (None, None) if cached_input.or(cache_write).is_none() => Ok(None),
        _ => bail!("the model's prices are incomplete; give both --input-price and --output-price"),
    }
}

/// The settings file as a message names it.
pub fn file_name() -> String {
    file_path().map_or_else(
        || Source::File.to_string(),
        |path| path.display().to_string(),
    )
}

fn model_name(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains(crate::text::is_deceptive) {
        return Err("expected a model's name, as its provider lists it");
    }
    Ok(text.to_owned())
}

fn api(text: &str) -> Result<Api, &'static str> {
    <Api as ValueEnum>::from_str(text, true).map_err(|_| "expected auto, chat or responses")
}

fn count(text: &str) -> Result<u32, &'static str> {
    text.parse().map_err(|_| "expected a whole number")
}

fn tokens(text: &str) -> Result<u64, &'static str> {
    let digits = text.replace(['_', ','], "");
    let (digits, unit) = digits
        .strip_suffix(['k', 'K'])
        .map_or((&*digits, 1), |digits| (digits, 1000));
    let number = count(digits).ok().filter(|&number| number > 0);
    number
        .map(|number| u64::from(number) * unit)
        .ok_or("expected a number of tokens, such as 32768 or 200k")
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..=2.0).contains(number));
    number.ok_or("expected a number from 0 to 2")
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, &'static str> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    duration
        .map(|duration| duration.min(YEAR))
        .ok_or("expected a duration, such as 90s or 10m")
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?)
        .filter(|limit| !limit.is_zero())
        .ok_or("expected more than no time")
}
