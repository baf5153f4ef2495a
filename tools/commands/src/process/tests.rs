//! Real programs, each of which says through a pipe or a file that it has got somewhere.

#![allow(clippy::unwrap_used)]

use std::path::Path;

use assent_gate::ErrorCode;

use super::*;

fn script(folder: &Path, script: &str) -> Invocation {
    Invocation {
        program: "sh".to_owned(),
        args: vec!["-c".to_owned(), script.to_owned()],
        folder: folder.to_owned(),
        env: Vec::new(),
    }
}

/// Drops the run once it has printed `ready`, and returns all that it printed by its end.
async fn interrupted(script_text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let invocation = script(folder.path(), script_text);
    let output = Output::default();
    let ready = async {
        while !output.text().contains("ready") {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        ended = run(&invocation, &output) => panic!("{ended:?}"),
        () = ready => {}
    }
    output.closed().await;
    output.text()
}

#[tokio::test]
async fn both_streams_keep_their_order_and_there_is_no_input() {
    let folder = tempfile::tempdir().unwrap();
    let output = Output::default();
    let text = "echo 1; echo 2 >&2; cat; echo 3; exit 7";
    let failure = run(&script(folder.path(), text), &output).await;
    let failure = failure.unwrap_err();
    assert_eq!(failure.code, ErrorCode::Failed);
    assert_eq!(failure.message, "it exited with code 7");
    assert_eq!(output.text(), "1\n2\n3\n");
}

#[tokio::test]
async fn a_missing_program_or_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let no_program = Invocation {
        program: "./gone.sh".to_owned(),
        ..script(folder.path(), "")
    };
    let no_folder = script(&folder.path().join("moved"), "");
    for (invocation, named) in [(no_program, "./gone.sh"), (no_folder, "moved")] {
        let failure = run(&invocation, &Output::default()).await.unwrap_err();
        assert_eq!(failure.code, ErrorCode::Failed);
        assert!(failure.message.contains(named), "{failure}");
    }
}

#[tokio::test]
async fn a_child_that_keeps_the_pipe_neither_holds_up_the_run_nor_is_ended() {
    let folder = tempfile::tempdir().unwrap();
    let output = Output::default();
    let start = "mkfifo go back; (read -r word < go; echo noise; echo $word > back) & echo started";
    run(&script(folder.path(), start), &output).await.unwrap();

    let ask = script(folder.path(), "echo alive > go; cat back");
    run(&ask, &output).await.unwrap();
    assert_eq!(output.text(), "started\nalive\n");
}

/// Each process holds the pipe, so one that lived on would be reported.
#[tokio::test]
async fn a_dropped_run_ends_every_child_and_keeps_their_last_words() {
    let text = "trap 'echo cleaned up; exit' TERM; (echo ready; exec sleep 60) & wait";
    assert_eq!(interrupted(text).await, "ready\ncleaned up\n");
}

#[tokio::test]
async fn a_program_that_ignores_term_is_killed() {
    let text = "trap '' TERM; echo ready; sleep 60; echo survived";
    assert_eq!(interrupted(text).await, "ready\n");
}
