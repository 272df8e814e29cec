//! Which images of earlier messages go along with a history.

use crate::common::events::Image;
use crate::common::turn::{Message, Part};

/// Model APIs cap a request's images, and each costs about as much as three pages of text.
const MAX_IMAGES: usize = 16;
const MAX_BYTES: usize = 12 << 20;

/// The latest that fit, oldest first.
#[derive(Default)]
pub struct Attached<'m>(Vec<&'m Image>);

impl<'m> Attached<'m> {
    pub fn latest_of(messages: &[&'m Message]) -> Self {
        let mut room = MAX_BYTES;
        let fits = |image: &&Image| room.checked_sub(image.data.len()).map(|left| room = left).is_some();
        let mut images: Vec<_> = images_of(messages).rev().filter(fits).take(MAX_IMAGES).collect();
        images.reverse();
        Self(images)
    }

    pub fn images(&self) -> &[&'m Image] {
        &self.0
    }

    /// What stands for an image in the text.
    pub fn mark(&self, image: &Image) -> String {
        match self.0.iter().position(|attached| std::ptr::eq(*attached, image)) {
            Some(index) => format!("[attached image {}]", index + 1),
            None => "[an image that is not attached]".to_owned(),
        }
    }
}

pub fn images_of<'m>(messages: &[&'m Message]) -> impl DoubleEndedIterator<Item = &'m Image> {
    messages.iter().flat_map(|message| &message.parts).filter_map(|part| match part {
        Part::Image(image) => Some(image),
        _ => None,
    })
}
