use lantern_protocol::limits::THREAD_ID_CHARS;
use lantern_protocol::{Code, Problem};

/// Names a conversation. A client may choose the name; the thread begins with its first turn.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(String);

impl ThreadId {
    /// Begins the name of a thread that is kept out of memory, since the owner did not say it.
    pub(crate) const GUESTS: &str = "guest:";

    pub fn named_or_new(name: Option<String>) -> Result<Self, Problem> {
        let name = name.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
        if name.trim().is_empty()
            || name.chars().count() > THREAD_ID_CHARS
            || name.contains(char::is_control)
        {
            let message = format!(
                "A thread's name is 1 to {THREAD_ID_CHARS} printable characters; shorten it, or \
                 leave it out to begin a new thread."
            );
            return Err(Problem::new(Code::BadRequest, message));
        }
        Ok(Self(name))
    }

    /// A guest's threads are apart from the owner's and from any other guest's.
    pub fn of_guest(guest: &str, name: Option<String>) -> Result<Self, Problem> {
        let (Self(name), own) = (Self::named_or_new(name)?, format!("{}{guest}:", Self::GUESTS));
        Self::named_or_new(Some(if name.starts_with(&own) { name } else { own + &name }))
    }

    pub(crate) fn is_a_guests(name: &str) -> bool {
        name.starts_with(Self::GUESTS)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
