//! Messages for the user.
//!
//! Errors and warnings go both to the log and to the application's debug messengers, since a result code cannot say
//! what is wrong with a shader. Timings and the translator's own records go to the log alone.

use crate::settings::{LogTarget, Settings};
use crate::vulkan::ffi;
use ash::vk::{self, Handle};
use log::{Level, LevelFilter, Log};
use parking_lot::{Mutex, RwLock};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

/// The way to an instance's debug messengers. The loader runs them, so the layer need not track them.
pub struct Messengers {
    pub instance: vk::Instance,
    pub submit: vk::PFN_vkSubmitDebugUtilsMessageEXT,
}

/// Sends the messages of one instance and its devices.
pub struct Reporter {
    log: Arc<LogWriter>,
    /// `None` unless the application has enabled `VK_EXT_debug_utils`.
    messengers: Option<Messengers>,
    /// Warnings that the log has, and the messengers not yet.
    deferred_warnings: Mutex<Vec<String>>,
}

impl Reporter {
    /// Opens the log, and sends the translator's records to it from now on.
    pub fn new(settings: &Settings, messengers: Option<Messengers>) -> Self {
        let mut warning = None;
        let sink = match &settings.log_file {
            LogTarget::Stderr => Sink::Stderr,
            LogTarget::Stdout => Sink::Stdout,
            LogTarget::File(path) => match File::options().create(true).append(true).open(path) {
                Ok(file) => Sink::File(file),
                Err(error) => {
                    warning = Some(format!("cannot open the log file {path:?}, so the log goes to stderr: {error}"));
                    Sink::Stderr
                }
            },
        };
        let log = Arc::new(LogWriter { level: settings.log_level, sink });
        GlobalLogger::redirect_to(log.clone());

        let reporter = Self { log, messengers, deferred_warnings: Mutex::default() };
        if let Some(warning) = warning {
            reporter.defer_warning(warning);
        }
        reporter
    }

    /// Writes to the log alone.
    pub fn log(&self, level: Level, message: impl Display) {
        self.log.write(level, message);
    }

    /// Sends an error or a warning about `module`, which may be null.
    pub fn send(&self, level: Level, module: vk::ShaderModule, message: impl Display) {
        self.log.write(level, &message);
        self.notify_messengers(level, module, message);
    }

    /// Warns during the creation of an instance or a device. The loader then holds the lock that its messengers need,
    /// so they get the warning from [`Self::send_deferred_warnings`].
    pub fn defer_warning(&self, message: impl Display) {
        self.log.write(Level::Warn, &message);
        self.deferred_warnings.lock().push(message.to_string());
    }

    pub fn send_deferred_warnings(&self) {
        let warnings = std::mem::take(&mut *self.deferred_warnings.lock());
        for warning in warnings {
            self.notify_messengers(Level::Warn, vk::ShaderModule::null(), warning);
        }
    }

    fn notify_messengers(&self, level: Level, module: vk::ShaderModule, message: impl Display) {
        let Some(Messengers { instance, submit }) = self.messengers else { return };
        let (severity, id) = match level {
            Level::Error => (vk::DebugUtilsMessageSeverityFlagsEXT::ERROR, c"Airlift-refusal"),
            _ => (vk::DebugUtilsMessageSeverityFlagsEXT::WARNING, c"Airlift-warning"),
        };
        let text = ffi::c_string(&format!("Airlift: {message}"));
        let objects = [vk::DebugUtilsObjectNameInfoEXT::default().object_handle(module)];
        let mut data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(id).message(&text);
        if !module.is_null() {
            data = data.objects(&objects);
        }
        // SAFETY: the instance outlives its devices, and has the extension enabled.
        unsafe { submit(instance, severity, vk::DebugUtilsMessageTypeFlagsEXT::GENERAL, &data) };
    }
}

struct LogWriter {
    level: LevelFilter,
    sink: Sink,
}

enum Sink {
    Stderr,
    Stdout,
    File(File),
}

impl LogWriter {
    fn write(&self, level: Level, message: impl Display) {
        if level > self.level {
            return;
        }
        // One write, so that threads do not mix their lines. A log that fails must not fail the application.
        let line = format!("airlift: {}: {message}\n", level.as_str().to_lowercase());
        let _ = match &self.sink {
            Sink::Stderr => io::stderr().write_all(line.as_bytes()),
            Sink::Stdout => io::stdout().write_all(line.as_bytes()),
            Sink::File(file) => (&*file).write_all(line.as_bytes()),
        };
    }
}

/// The `log` crate's logger. The translator knows no instance, so its records go to the newest one's log.
struct GlobalLogger {
    writer: RwLock<Option<Arc<LogWriter>>>,
}

impl GlobalLogger {
    fn redirect_to(writer: Arc<LogWriter>) {
        static LOGGER: GlobalLogger = GlobalLogger { writer: RwLock::new(None) };
        let level = writer.level;
        *LOGGER.writer.write() = Some(writer);
        // This fails from the second instance on, when the logger is already ours.
        let _ = log::set_logger(&LOGGER);
        log::set_max_level(level);
    }
}

impl Log for GlobalLogger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if let Some(writer) = &*self.writer.read() {
            writer.write(record.level(), record.args());
        }
    }

    fn flush(&self) {}
}
