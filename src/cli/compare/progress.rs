//! Shows what each agent is doing: in lines that are drawn again on a terminal, and elsewhere in one line when it ends.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use anstream::ColorChoice;

use super::attempt::Contender;
use crate::cli::print;
use crate::cli::table::{one_line, shortened};

pub enum Step {
    Doing(String),
    Ended(String),
}

pub struct Progress {
    /// Each agent's name, and what is said of it.
    lines: Vec<(String, String)>,
    /// Those that have ended and are still to be printed, where nothing is drawn.
    untold: Vec<usize>,
    is_drawn: bool,
    is_silent: bool,
    is_shown: bool,
    began: Instant,
}

impl Progress {
    pub fn new(contenders: &[Contender], is_silent: bool) -> Self {
        let can_draw = io::stderr().is_terminal() && anstream::stderr().current_choice() != ColorChoice::Never;
        let lines =
            contenders.iter().enumerate().map(|(index, it)| (format!("{} {}", index + 1, it.name), String::new()));
        let (is_drawn, began) = (can_draw && !is_silent, Instant::now());
        Self { lines: lines.collect(), untold: Vec::new(), is_drawn, is_silent, is_shown: false, began }
    }

    pub fn update(&mut self, index: usize, step: Step) {
        if matches!(step, Step::Ended(_)) && !self.is_drawn && !self.is_silent {
            self.untold.push(index);
        }
        let (Step::Doing(text) | Step::Ended(text)) = step;
        self.lines[index].1 = text;
    }

    pub fn show(&mut self) {
        for (name, text) in self.untold.drain(..).map(|index| &self.lines[index]) {
            print::aside(print::FAINT, &format!("{name}: {text}\n"));
        }
        if !self.is_drawn {
            return;
        }
        let width = self.lines.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let line = |(name, text): &(String, String)| one_line(&format!("{name:width$}  {}", shortened(text))) + "\n";
        let (lines, seconds): (String, _) = (self.lines.iter().map(line).collect(), self.began.elapsed().as_secs());
        // Wrapping is switched off meanwhile, so that each line takes one row however narrow the terminal is.
        let drawing = format!("{}\x1b[?7l{lines}{}:{:02}\n\x1b[?7h", self.erasure(), seconds / 60, seconds % 60);
        _ = io::stderr().write_all(drawing.as_bytes());
        self.is_shown = true;
    }

    pub fn hide(&mut self) {
        _ = io::stderr().write_all(self.erasure().as_bytes());
        self.is_shown = false;
    }

    fn erasure(&self) -> String {
        if self.is_shown { format!("\r\x1b[{}A\x1b[J", self.lines.len() + 1) } else { String::new() }
    }
}
