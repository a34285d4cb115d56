use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::remedy::plain_spelling;
use crate::{Error, Limits, Note, Result, Spelling};

/// Hears how a run goes. The library never prints.
pub trait Progress: Send + Sync {
    /// A stage of `steps` steps begins, and replaces any earlier one.
    fn start(&self, _stage: &str, _steps: u64) {}
    /// Some steps of the stage are done.
    fn advance(&self, _steps: u64) {}
    /// The stage is over.
    fn finish(&self) {}
    /// Something that the user should know, such as an assumption made about their data.
    fn note(&self, _note: &Note) {}
    /// How this front end writes options.
    fn spelling(&self) -> Spelling {
        plain_spelling
    }
}

/// Ignores all progress and notes.
pub struct Silent;

impl Progress for Silent {}

/// What a run needs besides its data: threads, limits, a cancel flag and a progress sink.
/// Clones share all four.
#[derive(Clone)]
pub struct Context {
    pool: Arc<ThreadPool>,
    cancelled: Arc<AtomicBool>,
    progress: Arc<dyn Progress>,
    /// The largest inputs that are accepted.
    pub limits: Limits,
}

impl Context {
    /// `None` takes one thread a core.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .build()
            .map_err(|cause| Error::usage(format!("cannot start the threads: {cause}")))?;
        Ok(Self {
            pool: Arc::new(pool),
            cancelled: Arc::default(),
            progress: Arc::new(Silent),
            limits: Limits::default(),
        })
    }

    /// Sends progress and notes to `progress`.
    pub fn with_progress(self, progress: Arc<dyn Progress>) -> Self {
        Self { progress, ..self }
    }

    /// The same threads under a new cancel flag, for one run of several.
    pub fn for_new_run(&self) -> Self {
        Self { cancelled: Arc::default(), ..self.clone() }
    }

    /// Runs `work` so that its parallel iterators use this context's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (mut work, mut result) = (Some(work), None);
        self.install_erased(&mut || result = work.take().map(|work| work()));
        result.expect("the pool has run it")
    }

    /// Not generic, so that the pool's machinery is compiled once.
    fn install_erased(&self, work: &mut (dyn FnMut() + Send)) {
        self.pool.install(work);
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Where progress goes.
    pub fn progress(&self) -> &dyn Progress {
        &*self.progress
    }

    /// Tells the user something that does not stop the run.
    pub fn note(&self, note: impl Into<Note>) {
        self.progress.note(&note.into());
    }

    /// An error as this front end words it, for a list or a report of many.
    pub fn word(&self, error: &Error) -> String {
        error.worded(self.progress.spelling())
    }

    /// Asks the run to stop, from any thread.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Long loops call this often, and stop on its error.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
