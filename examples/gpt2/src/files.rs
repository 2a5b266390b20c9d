//! Finding, and if need be downloading, the model and MLX's library.

use anyhow::{Context, Result, ensure};
use hf_hub::{Cache, api::sync::ApiBuilder};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};
use ureq::tls::{RootCerts, TlsConfig};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path:?}"))
}

/// A file of `model`, which is a folder or else a name on the Hugging Face hub.
pub fn of_model(model: &str, file: &str) -> Result<PathBuf> {
    let folder = Path::new(model);
    if folder.is_dir() {
        return Ok(folder.join(file));
    }
    let is_word = |part: &str| part.starts_with(char::is_alphanumeric);
    let is_name = model.split('/').all(is_word) && model.split('/').count() <= 2;
    ensure!(is_name && !folder.exists(), "the model {model:?} is not a folder");
    if let Some(shared) = Cache::from_env().model(model.into()).get(file) {
        return Ok(shared);
    }
    let path = env::home_dir().context("there is no home folder")?.join(".cache/airlift/models").join(model).join(file);
    if !path.exists() {
        download(&ApiBuilder::from_env().build()?.model(model.into()).url(file), &path)
            .with_context(|| format!("the model {model:?} is not a folder, and the hub does not give its {file}"))?;
    }
    Ok(path)
}

/// hf-hub's own download ignores the system's certificates, and fails on mirrors that send no ETag with a range.
fn download(url: &str, path: &Path) -> Result<()> {
    let trust = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let body = ureq::get(url).config().tls_config(trust).build().call()?.into_body();
    let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.set_style(ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?);
    bar.set_message(path.file_name().unwrap_or_default().display().to_string());
    let folder = path.parent().context("the file has no folder")?;
    fs::create_dir_all(folder)?;
    let mut unfinished = tempfile::NamedTempFile::new_in(folder)?;
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut unfinished)?;
    unfinished.persist(path)?;
    Ok(())
}

/// The `mlx.metallib` that `tests/libraries.toml` pins.
pub fn pinned_metallib() -> Result<PathBuf> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/fetch-libraries.py");
    let output = Command::new("python3").arg(script).arg("mlx").stderr(Stdio::inherit()).output();
    let output = output.context("cannot start python3; run scripts/setup.sh, or pass --metallib")?;
    ensure!(output.status.success(), "cannot fetch MLX's library; pass --metallib");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}
