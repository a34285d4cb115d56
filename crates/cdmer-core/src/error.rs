use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

/// Why a run stopped. Each message names the place, the cause and what to do.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is wrong whatever the data: an unknown name, a bad value.
    #[error("{0}")]
    Usage(String),
    /// The data cannot give a result.
    #[error("{0}")]
    Data(String),
    /// The input is past one of the [`Limits`](crate::Limits).
    #[error("{0}")]
    Limit(String),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("interrupted")]
    Cancelled,
}

impl Error {
    /// For `map_err`: ties an I/O error to the path that caused it.
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.as_ref().to_owned(), source }
    }

    /// A usage error for a mistyped name, which offers the nearest right one.
    pub fn unknown<S: AsRef<str>>(
        what: &str,
        given: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let advice = match nearest_name(given, known.iter().copied()) {
            _ if known.is_empty() => "there are none".to_owned(),
            Some(nearest) => format!("did you mean `{nearest}`? Choose from: {}", known.join(", ")),
            None => format!("choose from: {}", known.join(", ")),
        };
        Self::Usage(format!("unknown {what} `{given}`; {advice}"))
    }

    /// Puts a place, such as a file or a clip, before the message.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Usage(message) => Self::Usage(format!("{place}: {message}")),
            Self::Data(message) => Self::Data(format!("{place}: {message}")),
            Self::Limit(message) => Self::Limit(format!("{place}: {message}")),
            other => other,
        }
    }
}

/// The known name that `given` most resembles, if any is close.
pub fn nearest_name<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|&(likeness, _)| likeness > 0.7)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistyped_name_gets_the_nearest_one() {
        let message = Error::unknown("method", "TKMR", ["svm", "tkl", "tkrm"]).to_string();
        assert!(message.contains("did you mean `tkrm`?"), "{message}");
        assert_eq!(nearest_name("zzz", ["svm", "tkrm"]), None);
    }
}
