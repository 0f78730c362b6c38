use super::*;

fn language(tag: &str) -> Language {
    tag.to_owned().try_into().unwrap()
}

fn spoken_pieces(text: &str, tag: &str) -> Vec<String> {
    let pieces = Script::of(text, &language(tag)).into_iter();
    pieces.map(|piece| piece.spoken).filter(|spoken| !spoken.is_empty()).collect()
}

#[track_caller]
fn check(rows: &[(&str, &str)]) {
    let wrong: Vec<_> = (rows.iter())
        .map(|&(written, expected)| (spoken_pieces(written, "en").join(" "), expected))
        .filter(|(said, expected)| said != expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn money() {
    check(&[
        ("It is $5.50.", "It is 5 dollars and 50 cents."),
        ("$1, £0.01 or €1,200.00", "1 dollar, 1 penny or 1,200 euros"),
        ("$3.5 million or $40k", "3.5 million dollars or 40 thousand dollars"),
        ("a $5 bill", "a 5 dollar bill"),
        ("a $20 T-shirt", "a 20 dollar T-shirt"),
        ("$5 - $2 = $3", "5 dollars minus 2 dollars = 3 dollars"),
        ("$5-$10/month", "5 dollars to 10 dollars per month"),
        ("$5-10 more", "5 to 10 dollars more"),
        ("-$20 and 12 €", "minus 20 dollars and 12 euros"),
    ]);
}

#[test]
fn times() {
    check(&[
        ("at 3:05 p.m. on Monday", "at 3 oh 5 P.M on Monday"),
        ("Come at 7 a.m. Bring tea.", "Come at 7 A.M. Bring tea."),
        ("9:00, 15:30 or 00:10", "9 o'clock, 3 30 P.M or 12 10 A.M"),
        ("9am-5pm", "9 A.M to 5 P.M"),
        ("5 amps in a 16:9 frame", "5 amps in a 16 to 9 frame"),
    ]);
}

#[test]
fn dates() {
    check(&[
        ("on 2027-01-02", "on January 2nd, 20 27"),
        ("Jan. 23, 1905", "January 23rd, 19 oh 5"),
        ("11 March 2004", "the 11th of March 2004"),
        ("1/2/2027 or 25/12/2027", "January 2nd, 20 27 or December 25th, 20 27"),
        ("from 1939-1945", "from 19 39 to 19 45"),
        ("June 3-5", "June 3rd to 5th"),
        ("It has 1984 pages.", "It has 1984 pages."),
    ]);
    assert_eq!(spoken_pieces("1/2/2027", "en-GB"), ["February 1st, 20 27"]);
}

#[test]
fn units_and_signs() {
    check(&[
        ("It is -5°C, or 23 °F.", "It is minus 5 degrees Celsius, or 23 degrees Fahrenheit."),
        ("**-3** at 60 mph", "minus 3 at 60 miles per hour"),
        ("1 kg on a 5 km run", "1 kilogram on a 5 kilometer run"),
        ("8 oz. of milk, 10-15%", "8 ounces of milk, 10 to 15 percent"),
        ("1 1/2 cups and ½ tsp", "1 and a half cups and one half teaspoon"),
        ("7 - 2 = 5 and 2*3", "7 minus 2 = 5 and 2 times 3"),
        ("10-3=7 and x - 5 = 3", "10 minus 3=7 and x minus 5 = 3"),
        ("10^23, 2^-4 and 5^2", "10 to the power of 23, 2 to the power of minus 4 and 5 squared"),
        ("COVID-19 took 5 months", "COVID-19 took 5 months"),
        ("Call 555-123-4567.", "Call 5 5 5, 1 2 3, 4 5 6 7."),
    ]);
}

#[test]
fn abbreviations() {
    check(&[
        ("Ask Dr. Lee on Elm Dr. today.", "Ask Doctor Lee on Elm Drive today."),
        ("St. Paul is on Main St.", "Saint Paul is on Main Street."),
        ("Fruit, e.g. figs, etc.", "Fruit, for example figs, et cetera."),
        ("J. K. Rowling", "J K Rowling"),
    ]);
}

#[test]
fn what_is_only_for_the_eye() {
    check(&[
        ("# Plan\n- **Buy** _milk_ 🥛\n2. Go home 👍🏽\n---\n", "Plan Buy milk 2, Go home"),
        ("See [the guide, here](https://a.example/x_(y)).", "See the guide, here."),
        ("Go to https://a.example/?q=1. Or www.a.example!", "Go to the link. Or the link!"),
        ("Run `rm -rf a, b. C` then `Enter`.", "Run the code shown then Enter."),
        ("Try:\n```sh\necho hi. Bye\n```\nDone.", "Try: The code is in my written reply. Done."),
        ("````\n```\nsecret\n```\n````\nOK", "The code is in my written reply. OK"),
        ("<think>Hmm. So.</think>Yes.", "Yes."),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a, b, 1, 2,"),
        ("🎉", "My reply is only in writing."),
    ]);
}

#[test]
fn another_language_loses_its_markup_and_gains_no_english() {
    assert_eq!(
        spoken_pieces("**Dr.** Weiß, 5 km: https://a.example 🎉", "de"),
        ["Dr. Weiß,", "5 km:"]
    );
    assert_eq!(spoken_pieces("你好，世界。再见！", "zh"), ["你好，", "世界。", "再见！"]);
}

#[test]
fn only_the_first_piece_ends_at_a_comma() {
    let text = "Well, it is late, I think. Dr. Lee agrees, too.";
    assert_eq!(
        spoken_pieces(text, "en"),
        ["Well,", "it is late, I think.", "Doctor Lee agrees, too."]
    );
    let long = "The shop on the corner closes at six because the owner lives far away.";
    assert_eq!(spoken_pieces(long, "en")[0], "The shop on the corner closes at six,");
    let mut script = Script::new(&language("en"));
    assert_eq!(script.push("Of course, th").len(), 1);
}

#[test]
fn however_a_reply_arrives_nothing_written_is_lost_and_no_code_is_said() {
    let parts = [
        "Hello",
        " ",
        ", ",
        ". ",
        "\n",
        "$5.50",
        "3:30 pm",
        "你好。",
        "🎉",
        "**",
        "[a",
        "](b)",
        "Dr.",
        "-",
        "1/2",
        " https://a.example/canary ",
        "\n```\ncanary. Canary\n```\n",
        "é",
        "2027-13-45",
        "99999999999999999999",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let text: String =
            (0..random.usize(..60)).map(|_| parts[random.usize(..parts.len())]).collect();
        let mut script = Script::new(&language("en"));
        let characters: Vec<char> = text.chars().collect();
        let chunks = characters.chunks(random.usize(1..9));
        let mut pieces: Vec<Piece> =
            chunks.flat_map(|chunk| script.push(&String::from_iter(chunk))).collect();
        pieces.extend(script.finish());
        assert_eq!(pieces.iter().map(|piece| piece.written.as_str()).collect::<String>(), text);
        assert!(pieces.iter().all(|piece| !piece.spoken.contains("canary")), "{text:?}");
    }
}

#[test]
fn a_clause_is_begun_only_between_plain_words() {
    for (written, lead) in [
        ("The morning train", Some(("The morning", "train"))),
        ("It is", None),
        ("The meeting on May 2", Some(("The meeting on", "May"))),
        ("Tickets $5 million", None),
        ("Please run `git commit and", None),
        ("```\nprint all the things", None),
    ] {
        let mut script = Script::new(&language("en"));
        let mut pieces = script.push(written);
        let piece = script.lead(8);
        assert_eq!(piece.as_ref().map(|own| (&*own.spoken, own.next.as_deref().unwrap())), lead);
        pieces.extend(piece.into_iter().chain(script.finish()));
        assert_eq!(pieces.into_iter().map(|own| own.written).collect::<String>(), written);
    }
}
