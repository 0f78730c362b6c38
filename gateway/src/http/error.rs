use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use lantern_protocol::{Code, Problem};

pub type Reply<T> = Result<T, Failure>;

/// A problem on its way out as JSON.
pub struct Failure(Problem);

impl Failure {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self(Problem::new(code, message))
    }

    pub fn still_loading() -> Self {
        Self::new(
            Code::NotReady,
            "The speech models are still being fetched or loaded; try again shortly.",
        )
    }
}

impl<E: Into<Problem>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

/// `describe` gives every route the one kind of error.
impl aide::OperationOutput for Failure {
    type Inner = ();
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::BadRequest => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::RateLimited | Code::ModelRateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::Busy | Code::NotReady => StatusCode::SERVICE_UNAVAILABLE,
            Code::ModelAuth | Code::ModelUnreachable | Code::ModelRefused | Code::ModelFailed => {
                StatusCode::BAD_GATEWAY
            }
            Code::ModelStalled => StatusCode::GATEWAY_TIMEOUT,
            Code::Speech => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Storage => StatusCode::INSUFFICIENT_STORAGE,
        };
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        // A browser is shown the problem as a page instead.
        (status, challenge, Extension(self.0.clone()), Json(self.0)).into_response()
    }
}
