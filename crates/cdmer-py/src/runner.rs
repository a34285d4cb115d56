//! Runs work off Python's thread, which stays free to hear Ctrl-C and to call Python for it.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{panic, process, thread};

use cdmer::{Context, Error, Limits, Progress, Result};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{exception, keyword};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Thread pools that no run is using. Each run takes one, so runs never wait for each other.
/// It is locked only while the GIL is held, and so never during a fork.
static IDLE: Mutex<Vec<Threads>> = Mutex::new(Vec::new());

struct Threads {
    /// A forked process has none of its parent's threads, so it leaves their pools alone.
    process: u32,
    threads: Option<usize>,
    context: Context,
}

fn idle() -> MutexGuard<'static, Vec<Threads>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Threads {
    fn take(threads: Option<usize>) -> Result<Self> {
        let (process, mut idle) = (process::id(), idle());
        match idle.iter().rposition(|pool| pool.process == process && pool.threads == threads) {
            Some(index) => Ok(idle.remove(index)),
            None => Ok(Self { process, threads, context: Context::new(threads)? }),
        }
    }
}

enum Message {
    Note(String),
    Call(Box<dyn FnOnce(Python) -> PyResult<()> + Send>),
    Finished,
}

/// The work's line to the Python thread that started it.
#[derive(Clone)]
pub struct Caller(Sender<Message>);

impl Caller {
    /// An exception from `call` cancels the run, which then raises it.
    pub fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = channel();
        let call = move |py: Python| call(py).map(|value| drop(reply.send(value)));
        let _ = self.0.send(Message::Call(Box::new(call)));
        answer.recv().map_err(|_| Error::Cancelled)
    }
}

impl Progress for Caller {
    fn spelling(&self) -> cdmer::Spelling {
        crate::convert::keyword
    }

    fn note(&self, note: &cdmer::Note) {
        let _ = self.0.send(Message::Note(note.worded(keyword)));
    }
}

/// Ends the wait even when the work panics.
struct Finish(Caller);

impl Drop for Finish {
    fn drop(&mut self) {
        let _ = self.0.0.send(Message::Finished);
    }
}

/// How to run: on how many threads, within which limits, and who hears the notes.
#[pyclass(frozen, module = "cdmer._native")]
pub struct Runner {
    pub threads: Option<usize>,
    pub limits: Limits,
    note: Py<PyAny>,
}

#[pymethods]
impl Runner {
    #[new]
    fn new(threads: Option<usize>, changes: &Bound<PyDict>, note: Py<PyAny>) -> PyResult<Self> {
        let mut limits = Limits::default();
        for (name, value) in changes {
            match name.extract()? {
                "max_samples" => limits.samples = value.extract()?,
                "max_feature_gib" => limits.feature_gib = value.extract()?,
                "max_memory_gib" => limits.memory_gib = value.extract()?,
                "max_megapixels" => limits.frame_megapixels = value.extract()?,
                "max_frames" => limits.clip_frames = value.extract()?,
                "max_seconds" => limits.clip_seconds = value.extract()?,
                other => {
                    return Err(PyTypeError::new_err(format!(
                        "unexpected keyword argument '{other}'"
                    )));
                }
            }
        }
        Ok(Self { threads, limits, note })
    }
}

impl Runner {
    /// Runs `work` on a pool's threads, without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Context, &Caller) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.with_threads(|context| self.run_in(py, context, work))
    }

    /// Like [`Self::run`], for work that is too short to interrupt and makes no notes.
    pub fn run_briefly<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.with_threads(|context| py.detach(|| work(context)).map_err(exception))
    }

    fn with_threads<T>(&self, work: impl FnOnce(&Context) -> PyResult<T>) -> PyResult<T> {
        let pool = Threads::take(self.threads).map_err(exception)?;
        let mut context = pool.context.for_new_run();
        context.limits = self.limits;
        let outcome = work(&context);
        idle().push(pool);
        outcome
    }

    /// Like [`Self::run`], on the threads and under the cancel flag of `context`.
    pub fn run_in<T: Send>(
        &self,
        py: Python,
        context: &Context,
        work: impl FnOnce(&Context, &Caller) -> Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| self.supervise(context.clone(), work))
    }

    fn supervise<T: Send>(
        &self,
        context: Context,
        work: impl FnOnce(&Context, &Caller) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (sender, messages) = channel();
        let finish = Finish(Caller(sender));
        let context = &context.with_progress(Arc::new(finish.0.clone()));
        thread::scope(|scope| {
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let finish = finish;
                context.install(|| work(context, &finish.0))
            })?;
            let mut raised = None;
            loop {
                let heard = match messages.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(Message::Finished) | Err(RecvTimeoutError::Disconnected) => break,
                    _ if raised.is_some() => continue,
                    Ok(Message::Note(note)) => {
                        Python::attach(|py| self.note.call1(py, (note,)).map(drop))
                    }
                    Ok(Message::Call(call)) => Python::attach(call),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()),
                };
                raised = heard.inspect_err(|_| context.cancel()).err();
            }
            let result = worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
            raised.map_or_else(|| result.map_err(exception), Err)
        })
    }
}
