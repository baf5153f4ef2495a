//! A real forge's own API description.

use assent_testkit::world::{QUESTION, assert_says};
use serde_json::Value;

use super::{Scripts, command_line::chat};

#[tokio::test]
#[ignore = "needs TEST_GITEA_URL and TEST_GITEA_TOKEN"]
async fn an_issue_is_listed_at_once_and_created_after_a_yes() {
    let url = std::env::var("TEST_GITEA_URL").unwrap();
    let scripts = Scripts::new();
    scripts.write("token.txt", &std::env::var("TEST_GITEA_TOKEN").unwrap());
    let import = format!(
        "tool import forge {url}/swagger.v1.json --header 'Authorization: token @token.txt' --json"
    );
    let imported: Value = serde_json::from_str(&scripts.assent(&import).await.unwrap()).unwrap();
    let count = |list: &str| imported[list].as_array().unwrap().len();
    // Three upload a file, and one takes plain text.
    assert_eq!(
        (count("tools"), count("skipped")),
        (463, 4),
        "{}",
        imported["skipped"]
    );

    let repo = format!("notes-{}", rand::random::<u32>());
    let list = format!("!forge__issueListIssues ana {repo}");
    let create = format!(r#"!forge__issueCreateIssue ana {repo} "Disk is full" body="On db-2""#);
    let declined = format!("!forge__createCurrentUserRepo {repo}\nyes\n{create}\nno\n{list}\n");
    let said = chat(&scripts, &declined).await;
    assert_says(&said, &["Done:", QUESTION, "Cancelled:", "[]"]);

    let said = chat(&scripts, &format!("{create}\nyes\n{list}\n")).await;
    let request = format!("Request: POST /repos/ana/{repo}/issues");
    let listed = ["issueListIssues", "Disk is full", "On db-2"];
    assert_says(
        &said,
        &[
            &["Create an issue", &request, QUESTION, "Done:"][..],
            &listed,
        ]
        .concat(),
    );
    assert_eq!(said.matches(QUESTION).count(), 1);
}
