//! What a few words mean for the flow of a conversation.

use lantern_config::data::PHRASES;

pub(crate) fn words(text: &str) -> Vec<String> {
    text.replace('’', "'")
        .split(|c: char| !c.is_alphanumeric() && c != '\'')
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn is_only(text: &str, phrases: &[String]) -> bool {
    let mut words = words(text);
    words.retain(|word| !PHRASES.courtesies.contains(word));
    words.dedup();
    phrases.contains(&words.join(" "))
}

/// "Stop", and nothing more than courtesies with it.
pub fn asks_for_silence(text: &str) -> bool {
    is_only(text, &PHRASES.silence)
}

pub(crate) fn asks_to_forget_that(text: &str) -> bool {
    is_only(text, &PHRASES.forget_that)
}

pub(crate) fn is_small_talk(text: &str) -> bool {
    is_only(text, &PHRASES.small_talk)
}

pub(crate) fn asks_for_thought(text: &str) -> bool {
    let text = format!(" {} ", words(text).join(" "));
    PHRASES.hard.iter().any(|phrase| text.contains(&format!(" {phrase} ")))
}

/// One question or request, which tells nothing about the person.
pub(crate) fn is_only_asking(text: &str) -> bool {
    let opens_as_one = words(text).first().is_some_and(|word| PHRASES.asking.contains(word));
    (text.ends_with(['?', '？']) || opens_as_one) && !text.contains(". ")
}

/// Yes or no, if the text is that and nothing else.
pub fn verdict(text: &str) -> Option<bool> {
    let text = words(text).join(" ") + " ";
    let kinds =
        [(&PHRASES.courtesies, None), (&PHRASES.yes, Some(true)), (&PHRASES.no, Some(false))];
    let (mut rest, mut verdict) = (text.as_str(), None);
    while !rest.is_empty() {
        let phrases =
            kinds.iter().flat_map(|(phrases, kind)| phrases.iter().map(move |p| (p, *kind)));
        let starts =
            phrases.filter_map(|(p, kind)| Some((rest.strip_prefix(p)?.strip_prefix(' ')?, kind)));
        let kind;
        (rest, kind) = starts.max_by_key(|(after, _)| std::cmp::Reverse(after.len()))?;
        verdict = [verdict, kind].into_iter().flatten().min();
    }
    verdict
}

/// Yes or no, if a model's answer begins with that.
pub(crate) fn opening_verdict(text: &str) -> Option<bool> {
    words(text)
        .first()
        .filter(|word| ["yes", "no"].contains(&word.as_str()))
        .and_then(|word| verdict(word))
}

pub(crate) fn stem(word: &str) -> &str {
    let without = |end: &&str| word.strip_suffix(end).filter(|stem| stem.len() > 2);
    ["ing", "es", "s", "e"].iter().find_map(without).unwrap_or(word)
}

/// Whether each telling word of the description is in the name, give or take an ending.
pub(crate) fn describes(description: &str, name: &str) -> bool {
    let stem = |word: &str| stem(word).to_owned();
    let name: Vec<String> =
        words(name).iter().map(|word| stem(word.trim_end_matches("'s"))).collect();
    let terms = crate::memory::rank::terms(&description.replace('-', " "));
    !terms.is_empty() && terms.iter().all(|term| name.contains(&stem(term)))
}

/// Whether the reply has a telling word of the source that is not in the question.
pub(crate) fn repeats(reply: &str, source: &str, question: &str) -> bool {
    let (source, question) =
        (std::collections::HashSet::<_>::from_iter(words(source)), words(question));
    let is_telling = |word: &String| word.chars().count() > 2 && !PHRASES.stop_words.contains(word);
    words(reply)
        .iter()
        .any(|word| source.contains(word) && is_telling(word) && !question.contains(word))
}

/// Whether the phrase is in the text, if only as part of a longer word.
pub fn holds(text: &str, phrase: &str) -> bool {
    words(text).concat().contains(&words(phrase).concat())
}

/// What follows the name, if the text opens with it.
pub fn after_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let is_gap = |c: char| !c.is_alphanumeric() && !"'’".contains(c);
    words(name).iter().try_fold(text.trim_start_matches(is_gap), |rest, wanted| {
        let (word, rest) = rest.split_once(is_gap).unwrap_or((rest, ""));
        (word.to_lowercase() == *wanted).then(|| rest.trim_start_matches(is_gap))
    })
}

/// "Mm-hm" and its kind.
pub fn is_backchannel(text: &str) -> bool {
    words(text).iter().all(|word| PHRASES.backchannel.contains(word))
}

/// Whether the speaker is looking for a word.
pub fn hesitates(text: &str) -> bool {
    words(text).last().is_some_and(|word| PHRASES.hesitations.contains(word))
}

/// Whether the speaker has stopped in the middle of a sentence.
pub fn sounds_unfinished(text: &str) -> bool {
    text.ends_with([',', '-', '…'])
        || text.ends_with("...")
        || words(text).last().is_some_and(|word| PHRASES.unfinished.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_request_asks_for_silence() {
        for text in ["Stop.", "OK, stop, stop!", "Be quiet, please.", "That’s enough."] {
            assert!(asks_for_silence(text), "{text}");
        }
        for text in ["Stop the music.", "Where is the bus stop?", "Okay.", "No.", ""] {
            assert!(!asks_for_silence(text), "{text}");
        }
    }

    #[test]
    fn only_a_plain_answer_is_a_verdict() {
        for (texts, expected) in [
            (&["Yes.", "OK", "Yeah, go ahead, please."][..], Some(true)),
            (&["No.", "Okay, no.", "Yes... no!", "Of course not.", "Don’t do it."], Some(false)),
            (&["", "Thanks.", "Yes, but shorter.", "Yesterday.", "Not sure."], None),
        ] {
            texts.iter().for_each(|text| assert_eq!(verdict(text), expected, "{text}"));
        }
    }

    #[test]
    fn a_listeners_noise_is_told_from_an_answer() {
        assert!(is_backchannel("Mm-hmm.") && is_backchannel("Uh-huh."));
        assert!(!is_backchannel("Yes.") && !is_backchannel("Hmm, why?"));
    }

    #[test]
    fn only_a_whole_name_at_the_start_is_an_address() {
        let rests = ["Hey, Jarvis! Stop.", "hey jarvis", "Hey Jarvis's cat", "So hey Jarvis"];
        assert_eq!(
            rests.map(|text| after_name(text, "Hey Jarvis")),
            [Some("Stop."), Some(""), None, None]
        );
    }

    #[test]
    fn a_dangling_word_is_unfinished() {
        assert!(hesitates("Remind me to, um.") && sounds_unfinished("I would like..."));
        assert!(!sounds_unfinished("What is it for?"));
    }
}
