//! What every response tells a browser that it may and may not do.

use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::{ACCEPT, CONTENT_SECURITY_POLICY};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use lantern_protocol::Problem;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];
/// Someone who is not signed in cannot fetch the style sheet, so that page holds its own. It has no script.
const FOR_PROBLEMS: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub async fn protect(request: Request, next: Next) -> Response {
    let wants_page =
        request.headers().get(ACCEPT).is_some_and(|own| own.as_bytes().starts_with(b"text/html"));
    let mut response = next.run(request).await;
    if let Some(problem) = response.extensions().get::<Problem>().filter(|_| wants_page) {
        let page = Html(lantern_dashboard::problem_page(problem));
        response =
            (response.status(), [(CONTENT_SECURITY_POLICY, FOR_PROBLEMS)], page).into_response();
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
