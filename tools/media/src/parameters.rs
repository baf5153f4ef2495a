//! Checks the free-form inputs that a request passes on to a provider.

use assent_base::{
    error::{Error, Result},
    text::clip,
};

use super::{
    responses::MAX_RESULTS,
    template::{self, Values},
};

const MAX_INPUTS: usize = 40;
const MAX_NAME_CHARS: usize = 100;
/// The [plain names](plain_name) under which providers take how many results to make.
const COUNT_NAMES: [&str; 15] = [
    "n",
    "batchsize",
    "candidatecount",
    "count",
    "imagecount",
    "maximages",
    "numberofimages",
    "numberofvideos",
    "numimages",
    "numimagesperprompt",
    "numoutputs",
    "numsamples",
    "numvideos",
    "samplecount",
    "samples",
];

/// One spelling for `num_images`, `numImages` and `parameters.num-images`.
pub fn plain_name(name: &str) -> String {
    name.rsplit('.')
        .next()
        .unwrap_or(name)
        .replace(['_', '-'], "")
        .to_lowercase()
}

/// Fails unless every input is a string, number or flag with a well-formed name.
pub fn check_input(input: &Values) -> Result<()> {
    if input.len() > MAX_INPUTS {
        return Err(Error::invalid(format!(
            "there can be {MAX_INPUTS} inputs at most"
        )));
    }
    for (name, value) in input {
        if template::text(value).is_none() {
            let name = clip(name, 60);
            return Err(Error::invalid(format!(
                "{name} must be text, a number, true or false; nest with a.b"
            )));
        }
        check_name(name)?;
    }
    Ok(())
}

pub fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    match name {
        "model" => Err(Error::invalid(
            "the model is not an input; name it beside them",
        )),
        _ if name.len() <= MAX_NAME_CHARS && name.split('.').all(is_word) => Ok(()),
        _ => Err(Error::invalid(format!(
            "{:?} cannot be an input's name",
            clip(name, 60)
        ))),
    }
}

/// How many results the inputs ask for. If several of them say, the largest counts.
pub fn result_count(input: &Values) -> Result<u32> {
    let mut largest = 1;
    for (name, value) in input {
        if !COUNT_NAMES.contains(&plain_name(name).as_str()) {
            continue;
        }
        let count = template::text(value)
            .and_then(|text| text.trim().parse::<u32>().ok())
            .filter(|count| (1..=MAX_RESULTS as u32).contains(count));
        let Some(count) = count else {
            return Err(Error::invalid(format!(
                "{name} must be a whole number from 1 to {MAX_RESULTS}"
            )));
        };
        largest = largest.max(count);
    }
    Ok(largest)
}
