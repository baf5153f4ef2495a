//! An embedding, and how it is stored.

use assent_base::error::Result;
use assent_store::{FromSql, ToSql};
use serde::Serialize;

/// The most that pgvector stores.
const MAX_DIMENSIONS: usize = 16_000;

/// An embedding, at unit length.
#[derive(Clone, Debug, Serialize)]
pub struct Vector(Vec<f32>);

impl Vector {
    /// Scales `numbers` to unit length. It gives `None` if they have no direction, or are too many.
    pub fn new(numbers: Vec<f32>) -> Option<Self> {
        let length = numbers
            .iter()
            .map(|number| number * number)
            .sum::<f32>()
            .sqrt();
        let is_usable = length.is_normal() && numbers.len() <= MAX_DIMENSIONS;
        is_usable.then(|| Self(numbers.into_iter().map(|number| number / length).collect()))
    }

    pub fn dimensions(&self) -> usize {
        self.0.len()
    }

    /// The cosine similarity, or `None` if the two differ in length.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        if self.0.len() != other.0.len() {
            return None;
        }
        let pairs = self.0.iter().zip(&other.0);
        Some(pairs.map(|(one, two)| one * two).sum())
    }
}

impl ToSql for Vector {
    type Raw = Vec<u8>;
    fn to_sql(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|number| number.to_le_bytes())
            .collect()
    }
}

impl FromSql for Vector {
    type Raw = Vec<u8>;
    fn from_sql(raw: Vec<u8>) -> Result<Self> {
        Ok(Self(
            raw.as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect(),
        ))
    }
}
