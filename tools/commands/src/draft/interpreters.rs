//! Finds the words of a command line that a well-known program runs as code. A value there would
//! stop being a value.
//!
//! This catches the usual mistakes. It cannot know what every program makes of its arguments.

/// A program whose first operand is code, or the name of a file of code.
struct Interpreter {
    names: &'static [&'static str],
    /// The options that take a value, and how many words that is.
    options_with_values: &'static [(&'static str, usize)],
}

const SCRIPT_ENDINGS: &[&str] = &[".sh", ".py", ".js", ".mjs", ".pl", ".rb", ".php", ".lua"];
const FILTERS: &[&str] = &["awk", "gawk", "mawk", "jq", "yq", "sed"];
const INTERPRETERS: &[Interpreter] = &[
    Interpreter {
        names: &["sh", "ash", "bash", "dash", "ksh", "zsh", "fish"],
        options_with_values: &[("-o", 1), ("-O", 1)],
    },
    Interpreter {
        names: &["python", "node", "perl", "ruby", "php", "lua"],
        options_with_values: &[("-W", 1), ("-X", 1), ("-I", 1), ("--require", 1)],
    },
    Interpreter {
        names: FILTERS,
        options_with_values: &[
            ("-v", 1),
            ("-F", 1),
            ("--indent", 1),
            ("--arg", 2),
            ("--argjson", 2),
            ("--rawfile", 2),
            ("--slurpfile", 2),
        ],
    },
];
/// These join all their operands into one line of code.
const JOINERS: &[&str] = &["ssh", "cmd", "powershell", "pwsh", "eval"];
/// These run their first operand as a program.
const WRAPPERS: &[&str] = &["env", "sudo", "doas", "nohup", "nice", "timeout"];

/// The positions of the words that are code. The program is the first word.
pub fn code_positions(words: &[String]) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut program_at = 0;
    for (at, word) in words.iter().enumerate() {
        let name = program_name(word);
        let is_program = at == program_at;
        if is_program && WRAPPERS.contains(&name) {
            program_at = wrapped_program(words, at);
        } else if is_program {
            positions.push(at);
        }
        if is_program && JOINERS.contains(&name) && !has_file_option(words) {
            positions.extend(at + 1..words.len());
        }
        let Some(interpreter) = INTERPRETERS.iter().find(|it| it.names.contains(&name)) else {
            continue;
        };
        // Further on, `node` may well be a noun. `docker exec web sh -c …` is told by its `-c`.
        let after_options = after_code_options(words, at);
        if is_program || !after_options.is_empty() {
            positions.extend(interpreter.code_after(words, at));
        }
        positions.extend(after_options);
    }
    positions
}

/// Whether a whole word in braces, such as `{print}`, is at home in this program's own language.
pub fn uses_braces(program: &str) -> bool {
    FILTERS.contains(&program_name(program))
}

impl Interpreter {
    fn code_after(&self, words: &[String], program_at: usize) -> Vec<usize> {
        let mut positions = Vec::new();
        let mut at = program_at + 1;
        while let Some(word) = words.get(at) {
            let mut options = self.options_with_values.iter();
            if let Some((_, values)) = options.find(|(option, _)| option == word) {
                at += 1 + values;
                continue;
            }
            // An option may have its code attached, as in `--eval=…`.
            positions.push(at);
            at += 1;
            if !word.starts_with('-') {
                break;
            }
        }
        positions
    }
}

/// The words that follow a `-c` or its like among the options of the interpreter at `program_at`.
/// Any word after an option may be that option's value, so the options end only at a script's name
/// or at a word that follows none.
fn after_code_options(words: &[String], program_at: usize) -> Vec<usize> {
    let program = program_name(&words[program_at]);
    let mut positions = Vec::new();
    for (at, word) in words.iter().enumerate().skip(program_at + 1) {
        let before = words[at - 1].as_str();
        if word == "--" {
            break;
        } else if word.starts_with('-') {
            continue;
        } else if is_code_option(program, before) {
            positions.push(at);
        } else if !before.starts_with('-') || SCRIPT_ENDINGS.iter().any(|it| word.ends_with(it)) {
            break;
        }
    }
    positions
}

/// The position of the program that the wrapper at `at` starts.
fn wrapped_program(words: &[String], at: usize) -> usize {
    let is_wrappers_own = |position: usize| {
        let word = &words[position];
        word.starts_with('-')
            || word.starts_with(|c: char| c.is_ascii_digit())
            || word.contains('=')
            || matches!(words[position - 1].as_str(), "-u" | "-g" | "-s" | "-C")
    };
    let found = (at + 1..words.len()).find(|position| !is_wrappers_own(*position));
    found.unwrap_or(words.len())
}

/// `/usr/bin/python3.12` is `python`.
fn program_name(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or_default();
    file.trim_end_matches(".exe")
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

fn is_code_option(program: &str, word: &str) -> bool {
    let is_short = word.starts_with('-') && !word.starts_with("--") && word.len() <= 6;
    match program {
        "jq" | "yq" => false,
        "php" => word == "-r",
        "node" => matches!(word, "-e" | "-p" | "-pe" | "--eval" | "--print"),
        _ => is_short && word.ends_with(['c', 'e', 'E']),
    }
}

/// PowerShell passes what follows `-File` to a script, word by word.
fn has_file_option(words: &[String]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case("-file"))
}
