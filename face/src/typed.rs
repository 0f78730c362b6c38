//! Turns in writing: `ask` and `chat`.

use std::io::{IsTerminal, stdin};

use futures_util::StreamExt;
use lantern_protocol::{ChatEvent, ChatReply, ChatRequest, Code, Problem};

use crate::terminal::{details, harmless, show};
use crate::{Client, Error, Keyboard, lost};

/// One turn. With `print`, the reply is printed as it is written. Approvals are asked for on
/// standard error, and may be answered from elsewhere meanwhile.
pub async fn turn(
    client: &Client,
    keyboard: &mut Keyboard,
    request: &ChatRequest,
    print: bool,
) -> Result<ChatReply, Error> {
    let mut events = std::pin::pin!(client.chat(request).await?);
    let (mut line_is_open, mut asked) = (false, None::<String>);
    loop {
        let event = tokio::select! {
            event = events.next() => event.unwrap_or_else(|| Err(lost("the reply broke off"))),
            approve = keyboard.agrees(), if asked.is_some() => {
                match client.answer(&asked.take().unwrap_or_default(), approve).await {
                    Err(Error::Problem(problem)) if problem.code == Code::NotFound => {}
                    answered => answered?,
                }
                if !stdin().is_terminal() {
                    eprintln!("{}", if approve { "yes" } else { "no" });
                }
                continue;
            }
        };
        if asked.take().is_some() {
            eprintln!();
        }
        if !matches!(event, Ok(ChatEvent::Reply { .. })) && std::mem::take(&mut line_is_open) {
            show("\n")?;
        }
        match event? {
            ChatEvent::Reply { text } if print => {
                line_is_open = !text.ends_with('\n');
                show(&text)?;
            }
            ChatEvent::Approval(approval) => {
                eprint!("{}\n{} [y/N] ", details(&approval), harmless(&approval.question));
                asked = Some(approval.id);
            }
            ChatEvent::Tool(report)
                if print && stdin().is_terminal() && report.name != "interview" =>
            {
                eprintln!("({}: {})", report.name, format!("{:?}", report.status).to_lowercase());
            }
            ChatEvent::Reply { .. } | ChatEvent::Tool(_) => {}
            ChatEvent::Done(reply) => return Ok(reply),
            ChatEvent::Error(problem) => return Err(problem.into()),
        }
    }
}

/// The interview, until it asks nothing more or the input ends. Gives its thread.
pub async fn interview(
    client: &Client,
    keyboard: &mut Keyboard,
    thread: Option<String>,
) -> Result<String, Error> {
    let mut request =
        ChatRequest { message: "Interview me.".into(), thread, ..ChatRequest::default() };
    loop {
        let ChatReply { reply, thread } = turn(client, keyboard, &request, true).await?;
        if !reply.ends_with('?') {
            return Ok(thread);
        }
        if stdin().is_terminal() {
            eprint!("> ");
        }
        let Some(line) = keyboard.line().await else { return Ok(thread) };
        (request.message, request.thread) =
            (if line.is_empty() { "Pass.".into() } else { line }, Some(thread));
    }
}

/// A turn for each line, until the input ends. If the last turn failed, so does this.
pub async fn chat(
    client: &Client,
    keyboard: &mut Keyboard,
    mut thread: Option<String>,
) -> Result<(), Error> {
    let interactive = stdin().is_terminal();
    // A script's lines are not answers to it.
    if interactive
        && client.get::<serde_json::Value>(&["presence"], &[]).await?["first_run"] == true
    {
        thread = Some(interview(client, keyboard, thread).await?);
    }
    if interactive {
        eprintln!("Type a message and press Enter. Ctrl-D ends the conversation.");
    }
    let mut request = ChatRequest { thread, ..ChatRequest::default() };
    let mut unreported: Option<Problem> = None;
    loop {
        if interactive {
            unreported.take().inspect(|problem| eprintln!("{problem}"));
            eprint!("> ");
        }
        let Some(line) = keyboard.line().await else {
            return unreported.map_or(Ok(()), |problem| Err(problem.into()));
        };
        if line.is_empty() {
            continue;
        }
        unreported.take().inspect(|problem| eprintln!("{problem}"));
        request.message = line;
        match turn(client, keyboard, &request, true).await {
            Ok(reply) => request.thread = Some(reply.thread),
            Err(Error::Problem(problem)) => unreported = Some(problem),
            Err(error) => return Err(error),
        }
    }
}
