//! A simulated fortnight at a desk, with no habit in it but the one that is planted.
//!
//! Windows are as unevenly popular as words are. Work comes in tasks that keep to the few windows of
//! a project, which lasts up to three days, with interruptions, spells of switching and one-off pages.

use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::activity::patterns::Shape;
use crate::activity::{Showing, Span, naming};

const APPS: [&str; 12] = [
    "Code",
    "Slack",
    "Konsole",
    "Thunderbird",
    "Figma",
    "Calc",
    "Writer",
    "Nautilus",
    "Spotify",
    "Obsidian",
    "Evince",
    "Gimp",
];
const SITES: [&str; 10] = [
    "GitHub",
    "Jira",
    "Wikipedia",
    "YouTube",
    "Notion",
    "Stack Overflow",
    "Calendar",
    "Grafana",
    "Reddit",
    "Maps",
];
const RARE_SITES: usize = 150;
const WORDS: usize = 300;
/// A Monday.
const FIRST_DAY: Timestamp = Timestamp::constant(1_803_859_200, 0);

#[derive(Clone, PartialEq)]
struct Window {
    place: String,
    /// The first word of its title, if that stays the same.
    subject: Option<String>,
}

pub struct Fortnight {
    pub spans: Vec<Span>,
    /// The places of what was planted, and when each occurrence ended.
    pub places: Vec<String>,
    pub occurrences: Vec<Timestamp>,
    random: Rng,
    popular: Vec<String>,
    now: Timestamp,
}

fn word(number: usize) -> String {
    let syllable =
        |index: usize| ["ba", "ke", "li", "mo", "nu", "ra", "so", "ti", "vu", "ze"][index % 10];
    [number / 100, number / 10, number].map(syllable).concat()
}

impl Fortnight {
    pub fn new(seed: u64, planted: Option<Shape>) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut popular: Vec<String> = APPS.into_iter().chain(SITES).map(Into::into).collect();
        random.shuffle(&mut popular);
        let mut own = Self {
            spans: Vec::new(),
            places: Vec::new(),
            occurrences: Vec::new(),
            random,
            popular,
            now: FIRST_DAY,
        };
        let workflow = planted.map(|shape| own.workflow(shape)).unwrap_or_default();
        own.places = workflow.iter().map(|window| window.place.clone()).collect();
        let (usual_minute, mut projects) =
            (own.random.i64(10 * 60..16 * 60), Vec::<(i64, Vec<Window>)>::new());
        for day in 0..14 {
            let is_workday = day % 7 < 5;
            projects.retain(|(until, _)| *until > day);
            while projects.len() < 3 {
                projects
                    .push((day + own.random.i64(1..=3), (0..4).map(|_| own.document()).collect()));
            }
            let at = |minutes: i64| FIRST_DAY + SignedDuration::from_mins(day * 24 * 60 + minutes);
            let (start, hours) = if is_workday {
                (own.random.i64(480..570), 9)
            } else {
                (own.random.i64(600..1_140), own.random.i64(0..3))
            };
            let mut due: Vec<_> = match planted.filter(|_| is_workday && own.random.f32() < 0.9) {
                None => Vec::new(),
                Some(Shape::Opening) => vec![at(start)],
                Some(Shape::Habit) => vec![at(usual_minute + own.random.i64(-10..=10))],
                Some(_) => (0..own.random.i64(1..=2))
                    .map(|half| at(start + half * 270 + own.random.i64(0..230)))
                    .collect(),
            };
            let (mut lunch, mut task) = (Some(at(own.random.i64(720..790))), (FIRST_DAY, 0));
            own.now = at(start);
            while own.now < at(start + 60 * hours) {
                if let Some(shape) =
                    planted.filter(|_| due.first().is_some_and(|first| *first <= own.now))
                {
                    due.remove(0);
                    own.carry_out(shape, &workflow);
                } else if lunch.take_if(|lunch| is_workday && *lunch <= own.now).is_some() {
                    own.now += SignedDuration::from_mins(own.random.i64(25..60));
                } else {
                    if task.0 <= own.now {
                        task = (
                            own.now + SignedDuration::from_mins(own.random.i64(10..60)),
                            own.random.usize(..projects.len()),
                        );
                    }
                    own.work(&projects[task.1].1);
                }
            }
        }
        own
    }

    /// The first is the likeliest, the second half as likely, and so on.
    fn zipf(&mut self, count: usize) -> usize {
        (((count + 1) as f64).powf(self.random.f64()) as usize).clamp(1, count) - 1
    }

    fn anywhere(&mut self) -> Window {
        let (rank, rare) = (self.zipf(self.popular.len()), self.zipf(RARE_SITES));
        let place = if self.random.f32() < 0.15 {
            format!("Site{}", word(rare))
        } else {
            self.popular[rank].clone()
        };
        Window { place, subject: None }
    }

    fn document(&mut self) -> Window {
        Window { subject: Some(word(self.random.usize(..WORDS))), ..self.anywhere() }
    }

    /// A day begins with any three of the usual places. The others have one document of their own
    /// among whatever places are usual.
    fn workflow(&mut self, shape: Shape) -> Vec<Window> {
        let steps = match shape {
            Shape::Habit => 1,
            Shape::BackAndForth => 2,
            Shape::Opening => 3,
            Shape::Sequence => self.random.usize(3..=4),
        };
        let mut places = self.popular[..12].to_vec();
        self.random.shuffle(&mut places);
        let own = self.random.usize(..steps);
        let window = |(step, place)| Window {
            place,
            subject: (step == own && shape != Shape::Opening).then(|| "timesheet".into()),
        };
        places.into_iter().take(steps).enumerate().map(window).collect()
    }

    fn carry_out(&mut self, shape: Shape, workflow: &[Window]) {
        let mut steps = workflow.to_vec();
        match shape {
            Shape::Opening if self.random.bool() => self.random.shuffle(&mut steps),
            Shape::BackAndForth => {
                steps = workflow.iter().cycle().take(self.random.usize(6..=12)).cloned().collect()
            }
            _ => {}
        }
        for (index, step) in steps.iter().enumerate() {
            if index > 0 && self.random.f32() < 0.2 {
                let detour = self.anywhere();
                self.stay(&detour, 60);
            }
            self.stay(step, if shape == Shape::BackAndForth { 60 } else { 240 });
        }
        self.occurrences.push(self.now);
    }

    fn work(&mut self, project: &[Window]) {
        let (rank, dice) = (self.zipf(project.len()), self.random.f32());
        let window = if dice < 0.55 { project[rank].clone() } else { self.anywhere() };
        if self.random.f32() < 0.02 {
            let pair = [window, self.anywhere()];
            pair.iter()
                .cycle()
                .take(self.random.usize(4..=10))
                .for_each(|window| self.stay(window, 60));
        } else {
            self.stay(&window, 600);
        }
    }

    fn stay(&mut self, window: &Window, longest: i64) {
        let (topic, other) = (self.zipf(WORDS), word(self.random.usize(..WORDS)));
        let subject = window.subject.clone().unwrap_or_else(|| word(topic));
        let heading = format!("{subject} {} {other} - {}", self.random.u16(..), window.place);
        let (app, title) = match APPS.contains(&window.place.as_str()) {
            true => (window.place.clone(), heading),
            false => ("Firefox".into(), format!("{heading} — Mozilla Firefox")),
        };
        let start = self.now;
        self.now += SignedDuration::from_secs(
            (10.0 * (longest as f64 / 10.0).powf(self.random.f64())) as i64,
        );
        self.spans.push(Span {
            id: 0,
            start,
            end: self.now,
            state: Showing::Window,
            site: naming::site_in(&app, &title),
            app,
            title,
        });
    }

    /// What the search would be given at this time.
    pub fn week_before(&self, now: Timestamp) -> (&[Span], TimeZone) {
        let until = |time: Timestamp| self.spans.partition_point(|span| span.end <= time);
        (&self.spans[until(now - SignedDuration::from_hours(7 * 24))..until(now)], TimeZone::UTC)
    }
}
