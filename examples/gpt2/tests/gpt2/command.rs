//! The command, started as a user starts it.

use crate::checkpoint::{Checkpoint, END_OF_TEXT, tokenizer};
use airlift::Library;
use airlift_gpt2::files;
use airlift_test_support::tools;
use safetensors::Dtype;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

fn gpt2(model: impl AsRef<OsStr>, prompt: &str, tokens: u32) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_airlift-gpt2"));
    command.arg("--model").arg(model).args(["--prompt", prompt, "--tokens", &tokens.to_string()]);
    // It must find the layer by itself.
    command.env_remove("VK_ADD_LAYER_PATH");
    command
}

#[track_caller]
fn assert_fails(command: &mut Command, messages: &[&str]) {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]), "{complaint}");
    assert!(messages.iter().all(|message| complaint.contains(message)), "{complaint:?} lacks one of {messages:?}");
}

fn reciting(text: &str) -> TempDir {
    Checkpoint::reciting(&[tokenizer().encode(text, false).unwrap().get_ids(), &[END_OF_TEXT]].concat()).folder()
}

#[test]
fn split_characters_come_out_whole_until_the_end_of_text() {
    let text = " é€ \u{FFFD}🦀!";
    let output = tools::run(&mut gpt2(reciting(text).path(), "-", 40));
    let lines: Vec<_> = output.lines().collect();
    assert_eq!(lines[..2], [text, ""]);
    assert!(lines[2].contains(" tokens a second on ") && lines[3].contains(" s of start-up"), "{output}");
}

#[test]
fn a_character_that_the_token_limit_cuts_shows_as_a_replacement() {
    let output = tools::run(&mut gpt2(reciting("ab€c").path(), "x", 4));
    assert_eq!(output.lines().next(), Some("ab\u{FFFD}"));
}

#[test]
fn a_prompt_must_exist_and_leave_room() {
    let folder = Checkpoint::random().folder();
    assert_fails(&mut gpt2(folder.path(), "", 1), &["the prompt is empty"]);
    let too_long = ["a prompt of 300 plus 21 tokens exceeds the context of 320"];
    assert_fails(&mut gpt2(folder.path(), &"x".repeat(300), 21), &too_long);
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    let folder = Checkpoint::random().folder();
    assert_fails(&mut gpt2(folder.path().join("absent"), "x", 1), &["absent\" is not a folder"]);
    assert_fails(&mut gpt2(folder.path().join("config.json"), "x", 1), &["config.json\" is not a folder"]);
    for (file, complaint) in [
        ("model.safetensors", "not a whole safetensors file"),
        ("tokenizer.json", "is not a tokenizer"),
        ("config.json", "is not for GPT-2"),
    ] {
        let path = folder.path().join(file);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() / 2]).unwrap();
        assert_fails(&mut gpt2(folder.path(), "x", 1), &[file, complaint]);
        fs::remove_file(&path).unwrap();
        assert_fails(&mut gpt2(folder.path(), "x", 1), &[file, "cannot read"]);
    }
}

#[test]
fn another_kind_of_model_is_refused() {
    let refused = |change: fn(&mut Checkpoint), message| {
        let mut checkpoint = Checkpoint::random();
        change(&mut checkpoint);
        assert_fails(&mut gpt2(checkpoint.folder().path(), "x", 1), &[message]);
    };
    refused(|it| it.config["model_type"] = "bert".into(), r#"its model_type is "bert", and only "gpt2" is supported"#);
    refused(|it| it.config["activation_function"] = "relu".into(), r#"its activation_function is "relu""#);
    refused(|it| it.config["n_head"] = 4.into(), "its heads are not 64 wide");
    refused(|it| it.config["n_layer"] = 3.into(), "it has no tensor h.2.ln_1.weight");
    refused(|it| it.config["vocab_size"] = 300.into(), "the shape [257, 128], where config.json calls for [300, 128]");
    refused(|it| it.tensor("ln_f.bias").dtype = Dtype::F16, "ln_f.bias is F16, and only F32 is supported");
}

#[test]
fn a_damaged_or_foreign_metallib_is_refused() {
    let folder = Checkpoint::random().folder();
    let path = folder.path().join("other.metallib");
    let refused = |bytes: &[u8], messages: &[&str]| {
        fs::write(&path, bytes).unwrap();
        assert_fails(gpt2(folder.path(), "x", 1).arg("--metallib").arg(&path), messages);
    };
    let mut mlx = files::read(&files::pinned_metallib().unwrap()).unwrap();
    refused(b"<html>", &["cannot load", "other.metallib"]);
    refused(&mlx[..1 << 20], &["cannot load", "other.metallib"]);

    let add = Library::open(&mlx).unwrap().function("vv_Addfloat32").unwrap().bitcode().to_vec();
    refused(&add, &["cannot build the kernel layer_normfloat32"]);
    let library = Library::open(&mlx).unwrap();
    let start = library.function("vv_Addfloat32").unwrap().bitcode().as_ptr().addr() - mlx.as_ptr().addr();
    mlx[start + 64..start + add.len()].fill(0xFF);
    refused(&mlx, &["cannot build the kernel vv_Addfloat32"]);
}

/// Serves `folder` as the model `test/tiny`, for `requests` requests. The first answer for the weights breaks off.
fn serve(listener: TcpListener, folder: &Path, requests: usize) {
    let mut cut = true;
    for stream in listener.incoming().take(requests) {
        let mut stream = stream.unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let file = request[0].split(' ').nth(1).unwrap().strip_prefix("/test/tiny/resolve/main/");
        let (status, body) = file.map_or((404, Vec::new()), |file| (200, fs::read(folder.join(file)).unwrap()));
        let lost = usize::from(file == Some("model.safetensors") && std::mem::take(&mut cut));
        write!(stream, "HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body[..body.len() - lost]).unwrap();
    }
}

#[test]
fn a_model_is_downloaded_once_and_only_kept_whole() {
    let (model, home, listener) = (reciting("ok"), TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let hub = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || serve(listener, model.path(), 5));
    let from_hub = |name| {
        let mut command = gpt2(name, "x", 5);
        command.arg("--metallib").arg(files::pinned_metallib().unwrap());
        command.env("HF_ENDPOINT", &hub).env("NO_PROXY", "127.0.0.1").env("HOME", home.path()).env_remove("HF_HOME");
        command
    };
    assert_fails(&mut from_hub("test/absent"), &["is not a folder, and the hub does not give its config.json", "404"]);
    assert_fails(&mut from_hub("test/tiny"), &["the hub does not give its model.safetensors"]);
    assert!(tools::run(&mut from_hub("test/tiny")).starts_with("ok\n"));
    server.join().unwrap();
    assert!(tools::run(&mut from_hub("test/tiny")).starts_with("ok\n"));
}
