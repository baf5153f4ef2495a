### Japanese. A model wrote this translation, and no native speaker has reviewed it.
###
### A message's id is CRATE-FILE-ID, for the message ID in that crate's `catalogue/en/FILE.ftl`,
### whose comments say where it is used. docs/languages.md explains the `language-` and `words-`
### entries.
###
### The style is polite (です・ます). A reason or a cause is a sentence with no full stop.

language-name = 日本語
language-english_name = Japanese
language-has_spaces = no

## What people type

words-answers =
    はい = yes
    承認 = approve
    いいえ = no
    キャンセル = cancel
    中止 = stop
    今すぐ中止 = stop now
    すべて = all
    お願いします = please
words-times =
    今すぐ = now
    今日 = today
    本日 = today
    きょう = today
    明日 = tomorrow
    あした = tomorrow
    あす = tomorrow
    明後日 = +2d
    あさって = +2d
    昨日 = yesterday
    今朝 = today [3-11]
    明朝 = tomorrow [3-11]
    今夜 = today [17-23]
    今晩 = today [17-23]
    <weekday> = <weekday>
    <weekday>曜 = <weekday>
    <weekday>曜日 = <weekday>
    今週 = this
    次 = after-today
    来週 = next-week
    <month>月 <day>日 = <day> <month>
    <month>月 <day>日(<weekday>) = <weekday> <day> <month>
    <year>年 <month>月 <day>日 = <day> <month> <year>
    <year>年 <month>月 <day>日(<weekday>) = <weekday> <day> <month> <year>
    <month>/<day> = <day> <month>
    <month>/<day>(<weekday>) = <weekday> <day> <month>
    <year>/<month>/<day> = <day> <month> <year>
    午前 = [0-11]
    午後 = [12-23]
    朝 = [3-11]
    昼 = [10-15]
    夕方 = [15-19]
    夜 = [17-23]
    正午 = 12:00
    <hour>時 = <hour>:00
    <hour>時半 = <hour>:30
    <hour>時<minute>分 = <hour>:<minute>
    <hour>:<minute> = <hour>:<minute>
    <n>秒後 = in <n> seconds
    <n>分後 = in <n> minutes
    <n>時間後 = in <n> hours
    <n>時間半後 = in <n> hours 30 minutes
    <n>時間<m>分後 = in <n> hours <m> minutes
    <n>日後 = in <n> days
    <n>日後の = +<n>d
    <n>週間後 = in <n> weeks
    <n>分 = <n> minutes
    <n>分間 = <n> minutes
    <n>時間 = <n> hours
    <n>時間半 = <n> hours 30 minutes
    <n>日間 = <n> days
    毎分 = every 1 minute
    毎時 = every hour
    毎時<n>分 = every <n> * * * *
    <n>秒ごと = every <n> seconds
    <n>分ごと = every <n> minutes
    <n>分毎 = every <n> minutes
    <n>分おき = every <n> minutes
    <n>時間ごと = every <n> hours
    <n>時間毎 = every <n> hours
    <n>時間おき = every <n> hours
    <n>時間半ごと = every <n> hours 30 minutes
    <n>時間<m>分ごと = every <n> hours <m> minutes
    <n>日ごと = every <n> days
    <n>週間ごと = every <n> weeks
    毎日 = every day
    毎朝 = every day [3-11]
    毎晩 = every day [17-23]
    平日 = every weekday
    毎週 = every week
    週末 = weekend
    毎週末 = every weekend
    毎月 = every month
    <day>日 = <day>th
    から = -
    〜 = -
    ~ = -
    の =
    に =
    と =
    ・ =
    、 =
words-time_endings = に, に、, の, から, ごろ, ごろに, 頃, 頃に, 、
words-time_doubts = 前に, 前まで, 後, 過ぎ, すぎ, 以降, 時間, 半額, 半分, 半年, 半期, 半袖, 半導体, 後輩, にんじん, にんにく, からあげ
words-numbers =
    一, 二, 三, 四, 五, 六, 七, 八, 九, 十,
    十一, 十二, 十三, 十四, 十五, 十六, 十七, 十八, 十九, 二十,
    二十一, 二十二, 二十三, 二十四, 二十五, 二十六, 二十七, 二十八, 二十九, 三十,
    三十一, 三十二, 三十三, 三十四, 三十五, 三十六, 三十七, 三十八, 三十九, 四十,
    四十一, 四十二, 四十三, 四十四, 四十五, 四十六, 四十七, 四十八, 四十九, 五十,
    五十一, 五十二, 五十三, 五十四, 五十五, 五十六, 五十七, 五十八, 五十九, 六十
words-usage =
    CHANNEL = チャンネル
    CODE = コード
    DAYS = 日数
    LANGUAGE = 言語
    LINK = リンク
    MORE = 追記
    NAME = 名前
    NOTE = メモ
    PERSON = 相手
    ROLE = ロール
    SCHEDULE = スケジュール
    TASK = 依頼内容
    TEXT = 本文
    TOOL = ツール
    WHEN = 日時
    WORD = 検索語
    WORDS = 検索語
    ZONE = タイムゾーン

## Words that several messages share

shared-period = { $period ->
    [daily] 1日
   *[monthly] 1か月
}
shared-metric = { $metric ->
    [impressions] インプレッション
    [likes] いいね
    [comments] コメント
    [shares] シェア
    [followers] フォロワー
    [posts] 投稿
   *[other] { $metric }
}
shared-item = { $kind ->
    [post] 投稿
    [channel] チャンネル
    [file] ファイル
    [brand] ブランド
   *[other] { $kind }
}
shared-post = { $items ->
    [1] 投稿
   *[other] スレッド
}

## crates/core/catalogue/en/admin_changes.ftl

core-admin_changes-not_an_admin = { $name }さんは管理者ではありません
core-admin_changes-command_line_only = この変更はコマンドラインからのみ行えます
core-admin_changes-waits_for_second_person = この変更は、もう1人の承認を待っています
core-admin_changes-add_member = { $name }さんを{ core-tenancy-role }として{ $org }に追加
core-admin_changes-add_member_with_code = { $addition }し、その連携コードを{ $requester }さんに渡す
core-admin_changes-member_exists = { $org }には{ $name }という名前のメンバーがすでにいます
core-admin_changes-member_has_other_role = { $name }さんはすでに{ core-tenancy-role }として登録されています。新しいコードを発行するには、ロールを省いてください
core-admin_changes-no_such_member = 該当するメンバーがいません
core-admin_changes-set_role = { $name }さんのロールを{ $old ->
    [admin] 管理者
    [member] メンバー
   *[viewer] 閲覧者
}から{ $new ->
    [admin] 管理者
    [member] メンバー
   *[viewer] 閲覧者
}に変更
core-admin_changes-give_code = { $name }さん（{ core-tenancy-role }）の連携コードを{ $requester }さんに渡す
core-admin_changes-no_account_for_code = このコードにはもう1人の承認が必要で、承認後にあなたのチャットアカウントへ送られますが、連携済みのアカウントがありません。コマンドラインの `assent code` で発行できます
core-admin_changes-hand_over_code = このコードは{ $name }さんだけに渡してください。{ $lifetime }以内に使うと、アカウントを1つ、{ core-tenancy-role }として{ $org }に連携できます。
core-admin_changes-code_goes_to_direct_chat = コードは{ $name }さんに個別チャットでお送りします
core-admin_changes-account = { $platform }のアカウント { $id }
core-admin_changes-named_account = { $name }（{ $platform }のアカウント { $id }）
core-admin_changes-link_account = { $name }さん（あなた）に別のチャットアカウントを連携
core-admin_changes-link_account_warning = このアカウントは、あなたとして発言や承認ができるようになります。ご自身のものでなければ「いいえ」と返信してください
core-admin_changes-account_was_linked = {"["}{ $org }] 別のチャットアカウントがあなたとして連携されました: { $account }。心当たりがない場合は、管理者に連絡してください。
core-admin_changes-account_connected = { $name }さん（{ core-tenancy-role }）として{ $org }に連携しました。
core-admin_changes-set_policy = { $tools } のポリシーを設定
core-admin_changes-remove_policy = { $tools } のポリシーを削除
core-admin_changes-no_such_policy = { $tools } のポリシーはありません
core-admin_changes-too_few_for_policy = そのポリシーを満たせる人数が足りません。依頼者のほかに{ $count }人必要です（対象: { $seconders }）
core-admin_changes-allow_in_firewall = ファイアウォールで { $pattern } を許可
core-admin_changes-deny_in_firewall = ファイアウォールで { $pattern } を拒否
core-admin_changes-remove_firewall_rule = ファイアウォールから { $pattern } のルールを削除
core-admin_changes-no_such_firewall_rule = ファイアウォールに { $pattern } のルールはありません
core-admin_changes-rule_allows = { $pattern } を許可
core-admin_changes-rule_denies = { $pattern } を拒否
core-admin_changes-rest_allowed = その他はすべて許可
core-admin_changes-rest_denied = その他はすべて拒否
core-admin_changes-add_server = MCPサーバー { $name } を追加
core-admin_changes-replace_server = MCPサーバー { $name } を置き換え
core-admin_changes-details_gone = 詳細がもう保存されていません。もう一度追加してください
core-admin_changes-let_tool_run_unasked = { $tool } を確認なしで実行できるようにする
core-admin_changes-accept_tool = { $tool } を、実行前に確認するツールとして受け入れる
core-admin_changes-tool_has_changed = そのツールは表示後に変更されました。もう一度確認してください
core-admin_changes-tool_runs_unasked = { $member }さんが、{ $tool } を確認なしで実行できるようにしました。
core-admin_changes-label_about = 説明
core-admin_changes-label_account = アカウント
core-admin_changes-label_address = アドレス
core-admin_changes-label_arguments = 引数
core-admin_changes-label_asking_tools = 実行前に確認するツール
core-admin_changes-label_careful = 注意
core-admin_changes-label_now = 現在
core-admin_changes-label_unasked_tools = 確認なしで実行するツール
core-admin_changes-label_will_be = 変更後

## crates/core/catalogue/en/agent.ftl

core-agent-disabled = このゲートウェイではエージェントが無効になっています。コマンドは使えますので、{ $prefix }help をお試しください。
core-agent-step_limit = { $steps }ステップ進めても終わらなかったため、中断しました。何も変更していません。依頼を小さく分けてお試しください。
core-agent-deadline = { $limit }たっても終わらなかったため、中断しました。何も変更していません。もう一度お試しください。
core-agent-too_large = モデルのコンテキスト（{ $tokens }トークン）に収まりません。一度に依頼する量を減らすか、より大きなモデルをお使いください。
core-agent-empty_answer = モデルの回答が空でした。もう一度お試しください。
core-agent-no_access = 処理を中断しました。{ $reason }。
core-agent-cut_off = _モデルの出力上限に達したため、この回答は途中で切れています。_
core-agent-stopped = 停止しました。

## crates/core/catalogue/en/ai.ftl

core-ai-off = AIは無効です。{ $org }にはモデルプロバイダーが設定されていません。有効にするには `assent provider add openai --org { $org_argument }` を実行してください（anthropic、google、ollama なども使えます）。
core-ai-provider_disabled = AIは無効です。プロバイダー { $provider } が停止されています。有効にするには `assent provider enable { $provider }` を実行してください。
core-ai-no_embedding_model = 埋め込みモデルがありません。AIの設定か、`assent provider set NAME --embedding-model MODEL` で指定してください。
core-ai-model_lacks_tools = モデル { $model } はツールを呼び出せないため、エージェントには使えません。
core-ai-too_long = モデル { $model } には長すぎます。約{ $tokens }トークンありますが、上限は回答を含めて{ $context }トークンです。
core-ai-breaker_open = モデルプロバイダー { $provider } でエラーが続いているため、呼び出しを控えています。30秒ほどしてからお試しください。
core-ai-no_answer = モデルプロバイダー { $provider } から回答を得られませんでした。{ $cause }。
core-ai-cause_credentials_refused = 認証情報が拒否されました（{ $status }: { $detail }）
core-ai-cause_out_of_credit = アカウントの残高がありません（{ $status }: { $detail }）
core-ai-cause_filtered = プロバイダーのフィルターがこのリクエストを止めました（{ $detail }）
core-ai-cause_declined = モデルが回答を断ったか、フィルターに止められました（{ $reason }）
core-ai-cause_malformed_call = モデルが書いたツール呼び出しを読み取れませんでした
core-ai-cause_http_status = エラーが返されました（{ $status }: { $detail }）
core-ai-cause_unreachable = 接続できません（{ $detail }）
core-ai-cause_connection_broke = 接続が切れました（{ $detail }）
core-ai-cause_broke_off = 応答が途中で止まりました（{ $detail }）
core-ai-cause_broke_off_unexplained = 応答が途中で止まりました。理由は示されていません
core-ai-cause_malformed = 応答が、この種類のプロバイダーの形式ではありません
core-ai-cause_unfinished = 応答が未完成のまま終わりました
core-ai-cause_too_large = 応答が{ $mebibytes } MiBを超えました
core-ai-cause_silent = { $duration }待っても応答がありませんでした
core-ai-cause_wrong_vector_count = テキスト{ $texts }件に対して、ベクトルが{ $vectors }件返されました
core-ai-cause_aws_cannot_sign = このAWSキーではリクエストに署名できません
core-ai-cause_google_sign_in = Googleへのサインインに失敗しました。{ $cause }
core-ai-cause_google_silent = Googleから応答がありませんでした
core-ai-cause_google_no_token = トークンが発行されませんでした
core-ai-cause_google_cannot_sign = このキーでは署名できません
core-ai-org_budget = { shared-period }のAI予算
core-ai-provider_budget = { $provider }の{ shared-period }のAI予算
core-ai-instance_budget = 全組織を合わせた{ shared-period }のAI予算
core-ai-progress = { $limit }のうち{ $spent }
core-ai-progress_with_unpriced = { $limit }のうち{ $spent }
core-ai-unpriced_calls = 料金不明の呼び出し{ $calls }件
core-ai-cost_plus_unpriced = { $cost }と{ $unpriced }
core-ai-daily_budget_spent = { $budget }の残りが足りません。{ $progress }を使用済みです。予算は明日リセットされます。コマンドと承認は引き続き使えます。
core-ai-monthly_budget_spent = { $budget }の残りが足りません。{ $progress }を使用済みです。予算は来月リセットされます。コマンドと承認は引き続き使えます。
core-ai-budget_all_reserved = { $budget }の残りは、処理中のリクエストが確保しています。しばらくしてからお試しください。
core-ai-price_unknown = AI予算が設定されていますが、{ $model } の料金が不明なため使用できません。料金（100万トークンあたりの米ドル）を設定するには `assent provider set { $provider } --org { $org_argument } --for { $model } --input-price N --output-price N` を実行してください。
core-ai-alert_near_cap = { $budget }が{ $percent }%に達しました。{ $progress }を使用済みです。
core-ai-alert_at_cap = { $budget }が上限に達しました。{ $progress }を使用済みです。
core-ai-alert_latest_call = 直近の呼び出し先は { $provider } です。
core-ai-guardrail_blocked_message = メッセージに{ $found }が含まれている可能性があるため、ガードレールがモデルへの送信を止めました。
core-ai-guardrail_blocked_answer = 回答に{ $found }が含まれている可能性があるため、ガードレールが表示を止めました。
core-ai-guardrail_blocked_action = この操作に{ $found }が含まれている可能性があるため、ガードレールが実行を止めました。
core-ai-guardrail_warns_of_message = メッセージに{ $found }が含まれている可能性があります。
core-ai-guardrail_warns_of_result = ツールの結果に{ $found }が含まれている可能性があります。
core-ai-guardrail_warns_of_answer = ガードレールが、回答の中に{ $found }と思われるものを検出しました。
core-ai-guardrail_warns_of_action = ガードレールが、この操作の中に{ $found }と思われるものを検出しました。
core-ai-found_private_key = 秘密鍵
core-ai-found_api_key = APIキー
core-ai-found_aws_key = AWSキー
core-ai-found_chat_token = チャットのトークン
core-ai-found_signed_token = 署名付きトークン
core-ai-found_password_in_address = アドレス内のパスワード
core-ai-found_password_or_token = パスワードまたはトークン
core-ai-found_random_string = 長いランダムな文字列
core-ai-found_card_number = カード番号
core-ai-found_bank_account = 銀行口座番号
core-ai-found_social_security_number = 社会保障番号
core-ai-found_email_address = メールアドレス
core-ai-found_phone_number = 電話番号
core-ai-found_ip_address = IPアドレス
core-ai-found_prompt_injection = プロンプトインジェクション
core-ai-found_forbidden_by_org = 組織が禁止している内容

## crates/core/catalogue/en/chat.ftl

core-chat-code_format = 連携コードは XXXX-XXXX の形式です。次のように送ってください: { $prefix }connect XXXX-XXXX
core-chat-connected = { $member }さん（{ core-tenancy-role }）として{ $org }に連携しました。何でも聞いてください。使い方は { $prefix }help で確認できます。「はい」の返信をいただくまで、何も変更しません。
core-chat-link_needs_yes = { $member }さんには{ $org }に連携済みのチャットアカウントがあるため、そちらに確認を送りました。「はい」の返信があれば、このアカウントも連携されます。
core-chat-cannot_link = 現在、このアカウントは連携できません。{ $reason }。
core-chat-wrong_code = その連携コードは、誤っているか、使用済みか、期限切れです。管理者に新しいコードを依頼してください。
core-chat-too_many_wrong_codes = コードの誤りが続きました。{ $wait }後にもう一度お試しください。
core-chat-stranger = このアカウントはまだ登録されていません。{ $prefix }join を送ると、管理者に参加を申請できます。連携コードをお持ちの場合は、個別チャットで次のように送ってください: { $prefix }connect XXXX-XXXX
core-chat-welcome_back = おかえりなさい。何でも聞いてください。使い方は { $prefix }help で確認できます。
core-chat-pinned_to_another_org = このルームは、あなたが所属していない組織に固定されています。
core-chat-org_changed = ここでの組織が変わりました。現在の組織は{ $org }です。
core-chat-too_fast = メッセージが1分間に{ $limit }件を超えたため、その1分が過ぎるまで受け付けません。少し待ってから送り直してください。
core-chat-too_many_waiting = あなたのメッセージが{ $limit }件、処理を待っているため、追いつくまで新しいものは受け付けません。少し待ってから送り直してください。
core-chat-gave_up = 失敗: メッセージの処理中にエラーが続いたため、処理をやめました。何も変更していません。もう一度お試しいただくか、assentの運用担当者にご連絡ください。
core-chat-input_ended = 「はい」の返信の前に入力が終わりました
core-chat-redis_away = Redisに接続できないため、確認待ちとして保持できません。何も実行していません。少し待ってから、もう一度ご依頼ください。
core-chat-stopped = 中止しました。
core-chat-stopping = 中止しています。次のステップは開始しません。実行中のステップも止めるには「今すぐ中止」と送ってください。
core-chat-nothing_to_stop = 実行中や確認待ちのものはないため、中止するものはありません。
core-chat-file_too_large = { $file } は{ $limit }を超えているため、受け取れませんでした。
core-chat-download_too_slow = { $file } はダウンロードに時間がかかりすぎたため、受け取れませんでした。
core-chat-file_not_taken = { $file } を受け取れませんでした。{ $reason }。
core-chat-too_many_files = そのメッセージのファイルは、最初の{ $limit }件だけ受け取りました。
core-chat-heard = 聞き取った内容:「{ $words }」
core-chat-heard_nothing = { $file } から言葉を聞き取れませんでした。
core-chat-not_transcribed = { $file } を文字に起こせませんでした。{ $reason }。
core-chat-no_transcriber = このビルドのassentには音声プロバイダーがありません
core-chat-bot_was_removed = ボット { $name } が削除されました
core-chat-file_was_removed = ファイル { $name } が削除されました
core-chat-member_was_removed = メンバーの{ $name }さんが削除されました
core-chat-bot_removed_while_running = 次の操作の実行中にボット { $bot } が削除されました。結果は { $prefix }history で確認してください: { $summary }
core-chat-restored = assentはバックアップから復元されました。バックアップ以降の変更はすべて元に戻っています。削除済みだったメンバー、アカウント、トークンはもう一度削除し、予約投稿も見直してください。
core-chat-skipped_after_restore = 復元したバックアップの中に、あなたのメッセージが処理待ちのまま残っていました。すでに対応済みかもしれないため、処理していません。まだ必要でしたら、もう一度送ってください。
core-chat-list_separator = 、
core-chat-one_and_other = { $one }と{ $other }
core-chat-only_text_and_files = 読み取れるのは、テキスト、画像、ファイルだけです。
core-chat-undecryptable = 鍵が届かなかったため、そのメッセージを復号できませんでした。もう一度送ってください。それでも失敗する場合は、未検証のデバイスにも送信する設定になっているか、クライアントを確認してください。
core-chat-replied_to_not_fetched = 返信先のメッセージをホームサーバーから取得できませんでした。新しいメッセージとして送ってください。

## crates/core/catalogue/en/commands.ftl

core-commands-about_help = コマンドの一覧や使い方を表示します
core-commands-about_pending = あなたの返信を待っているものを表示します
core-commands-about_undo = 直前の操作を元に戻します
core-commands-about_history = 最近の操作を表示します
core-commands-about_tools = ツールの一覧と、確認が必要かどうかを表示します
core-commands-about_run = ツールを直接呼び出します
core-commands-about_file = ファイルの一覧を表示するか、1つ取得します
core-commands-about_prompt = 保存済みプロンプトの一覧を表示するか、1つ送信します
core-commands-about_spend = AIの利用額と予算を表示します
core-commands-about_new = この会話を最初からやり直します
core-commands-about_whoami = あなたの登録内容を表示します
core-commands-about_login = Webコンソールにサインインするリンクを発行します
core-commands-about_timezone = タイムゾーンを表示・設定します
core-commands-about_language = 言語を表示・設定します
core-commands-about_org = 組織の表示や切り替え、このルームの組織への固定を行います
core-commands-about_connect = 連携コードでこのアカウントを連携します
core-commands-about_disconnect = このアカウントの連携を解除します
core-commands-about_invite = メンバーを追加し、連携コードを発行します
core-commands-about_members = メンバーとそのアカウントの一覧を表示します
core-commands-about_unlink = メンバーのアカウント連携をすべて解除します
core-commands-about_freeze = すべての変更操作と予約投稿を止めます
core-commands-about_unfreeze = 変更操作と投稿を再開します
core-commands-help_introduction = ふだんの言葉で話しかけてください。調べものはすぐに行い、変更は「はい」の返信をいただいてから行います。途中でやめるには「中止」と送ってください。
core-commands-refused = 対応できません: { $reason }
core-commands-full_stop = 。
core-commands-unknown_command = { $prefix }{ $name } というコマンドはありません。一覧は { $prefix }help で確認できます
core-commands-admins_only = { $prefix }{ $name } は管理者のみ使えます
core-commands-direct_chat_only = { $prefix }{ $name } は個別チャットで送ってください
core-commands-wrong_usage = 「{ $prefix }{ $name } { $usage }」の形式で入力してください
core-commands-whoami =
    あなたは{ $org }の{ $member }さん（{ core-tenancy-role }）です。
    現在の日時は{ $time }です。
core-commands-org_is_frozen = { $org }は凍結中のため、変更操作は実行されません。
core-commands-sign_in_link =
    { $org }のコンソールにサインインするリンクです。{ $lifetime }以内に1回だけ使えます。
    { $link }
core-commands-history_cleared = この会話の内容を消去しました。最初からやり直せます。
core-commands-disconnected = { $org }との連携を解除しました。新しい連携コードがあれば、もう一度連携できます。
core-commands-time_zone =
    現在の日時は{ $time }です。
    変更するには { $prefix }timezone Asia/Tokyo のように送ってください。組織の設定に戻すには { $prefix }timezone org です。
core-commands-time_zone_set = タイムゾーンを変更しました。現在の日時は{ $time }です。
core-commands-language =
    現在の言語は{ $name }です。
    変更するには「{ $prefix }language 言語コード」を、組織の設定に戻すには { $prefix }language org を送ってください。言語コードは { $choices } です。
core-commands-language_set = 言語を{ $name }に設定しました。
core-commands-no_such_language = 「{ $typed }」という言語には対応していません。言語コードは { $choices } です
core-commands-speaking_in = 現在の組織は{ $org }です。
core-commands-speaking_in_one_of = 現在の組織は{ $org }です。所属している組織は{ $orgs }です。切り替えるには「{ $prefix }org 名前」と送ってください。
core-commands-now_speaking_in = 組織を{ $org }に切り替えました。
core-commands-no_such_org = このアカウントは、その名前の組織には連携されていません
core-commands-room_is_pinned = このルームは{ $org }に固定されています。
core-commands-cannot_switch_in_pinned_room = このルームは{ $org }に固定されています
core-commands-pinned = このルームを{ $org }に固定しました。ここでは{ $org }のメンバーにだけ応答します。
core-commands-unpinned = このルームの固定を解除しました。
core-commands-only_admins_pin = ルームの固定と解除は管理者のみ行えます
core-commands-only_groups_are_pinned = 固定できるのはグループだけです
core-commands-pinned_by_another_org = このルームは別の組織に固定されています
core-commands-not_pinned = このルームは固定されていません
core-commands-invitation_needs_second = もう1人の承認が必要なため、承認を依頼しました（リクエスト { $request }）。承認されると、コードをここにお送りします。
core-commands-members_heading = { $org }のメンバー:
core-commands-account_on_platform = { $platform }の{ $account }
core-commands-not_connected = 未連携
core-commands-unlinked = { $member }さんの連携をすべて解除しました。コード、セッション、トークンも無効になりました。
core-commands-nothing_to_unlink = { $member }さんに連携済みのアカウントはありませんでした。コード、セッション、トークンは無効になりました。
core-commands-while_frozen = 管理者が { $prefix }unfreeze を送るまで、変更操作も投稿も行われません。
core-commands-after_unfreeze = 変更操作と投稿を再開します。
core-commands-waiting_for_you = あなたの返信を待っているもの:
core-commands-waiting_for_others = あなたが依頼し、承認を待っているもの:
core-commands-waiting_action = { $id }（依頼者: { $requester }、期限: { $until }）
core-commands-how_to_answer = それぞれ、確認が届いた場所で次のように返信してください: はい { $id }
core-commands-nothing_waits = ここであなたの返信を待っているものはありません。
core-commands-latest_actions = 最近の操作:
core-commands-no_latest_actions = ここで依頼された最近の操作はありません。
core-commands-nothing_has_run = 実行済みの操作がまだありません
core-commands-undo_in_direct_chat = 直前の操作は、ここで依頼されたものではありません。個別チャットで元に戻してください
core-commands-cannot_undo = 直前の操作は元に戻せません: { $summary }
core-commands-tool_that_asks = { $name }（実行前に確認）
core-commands-tool_that_runs = { $name }（すぐに実行）
core-commands-label_about = 説明
core-commands-no_such_tool = あなたが使えるツールに、その名前のものはありません
core-commands-tools_that_run = すぐに実行: { $names }
core-commands-tools_that_ask = 実行前に確認: { $names }
core-commands-and_more = ほか{ $count }件
core-commands-how_to_use_tools = 「{ $prefix }tools 名前」で説明を表示し、「{ $prefix }run 名前 key=value」で呼び出せます。
core-commands-number_too_long = 数値 { $number } は桁数が多すぎて正確に扱えません。文字列として指定してください
core-commands-arguments_too_deep = 引数の入れ子が深すぎます（{ $cause }）
core-commands-arguments_not_json = 引数がJSONとして正しくありません（{ $cause }）
core-commands-result_heading = { $tool } の結果:
core-commands-result_cut = （以降は省略しています。結果は全体で{ $size }です。）
core-commands-no_files = ファイルはまだありません。ここに送るか、`assent file add` で追加してください。
core-commands-no_such_file = 該当するファイルがありません。一覧は { $prefix }file で確認できます
core-commands-private_file = { $file }（あなた専用）
core-commands-how_to_get_a_file = 「{ $prefix }file 名前」でファイルをお送りします。
core-commands-spend = { $org }のAI利用額は、本日{ $today }、今月{ $month }です。今月のうち、あなたの分は{ $own }です。
core-commands-budget_used = { $budget }: { $used }を使用済みです。
core-commands-top_members = 利用額の多いメンバー:
core-commands-top_models = 利用額の多いモデル:
core-commands-no_member = メンバー以外
core-commands-no_saved_prompts = 保存済みのプロンプトはありません。assentの運用担当者が `assent prompt set NAME TEXT` で保存できます。
core-commands-no_such_prompt = { $name } という保存済みプロンプトはありません。一覧は { $prefix }prompt で確認できます

## crates/core/catalogue/en/delivery.ftl

core-delivery-from_org = {"["}{ $org }] { $message }
core-delivery-gave_up = 失敗: メッセージの送信でエラーが続いたため、送信をやめました。もう一度ご依頼いただくか、assentの運用担当者にご連絡ください。
core-delivery-member_unreachable =
    { $member }さんに連絡できなくなりました。お伝えする予定だった内容は次のとおりです。
    { $receipt }
core-delivery-prompt_too_long =
    チャットには長すぎるため、上の { $file } で全文を確認してください。

    { $short_form }
core-delivery-file_sent_as_link = ここで送れるのは{ $limit }までのため、{ $file } はリンクでお送りします。有効期間は{ $lifetime }です: { $url }
core-delivery-file_too_large = ここで送れるのは{ $limit }までのため、{ $file } は送れません。ASSENT_PUBLIC_URL を設定すると、リンクで送れるようになります。
core-delivery-file_unavailable = そのファイルを送れませんでした。{ $cause }。
core-delivery-file_refused = そのファイルを送れませんでした: { $cause }

## crates/core/catalogue/en/dry_runs.ftl

core-dry_runs-label = プレビュー
core-dry_runs-too_long = プレビューの出力が{ $limit } KBを超えたため、確認メッセージに表示できません
core-dry_runs-failed =
    { $tool } のプレビューに失敗しました。{ $cause }
    { $output }

## crates/core/catalogue/en/file_kinds.ftl

core-file_kinds-is_old_word = 古い形式のWord文書です。.docx かPDFで保存してください
core-file_kinds-is_spreadsheet = スプレッドシートです。各シートを「CSV UTF-8」で保存するか、PDFに書き出してください
core-file_kinds-is_presentation = プレゼンテーションです。PDFに書き出してください
core-file_kinds-is_open_document = OpenDocument文書です。.docx かPDFで保存してください
core-file_kinds-is_pages = Pages書類です。WordかPDFに書き出してください
core-file_kinds-is_rich_text = リッチテキスト（RTF）文書です。.docx、PDF、プレーンテキストのいずれかで保存してください
core-file_kinds-is_google_shortcut = Googleドライブへのショートカットです。文書を .docx、PDF、CSVのいずれかでダウンロードしてください
core-file_kinds-is_web_archive = Webアーカイブです。ページをHTMLのみで保存するか、アドレスを指定してください
core-file_kinds-is_mail = メールです。PDFに印刷するか、プレーンテキストで保存してください
core-file_kinds-is_book = 電子書籍です。PDFかプレーンテキストに変換してください
core-file_kinds-is_picture = 画像です。文字認識（OCR）をかけ、PDFかプレーンテキストで保存してください
core-file_kinds-is_recording = 録音または録画です。文字起こしをプレーンテキストで保存してください
core-file_kinds-is_archive = 圧縮ファイルです。展開して、中のファイルを使ってください
core-file_kinds-is_keynote = Keynoteのプレゼンテーションです。PDFに書き出してください
core-file_kinds-is_locked = パスワードで保護されているか、古いWord形式です。パスワードなしの .docx で保存してください
core-file_kinds-is_old_office = 古いMicrosoft Office形式です。.docx かPDFで保存してください
core-file_kinds-is_other_encoding = テキストですが、UTF-8ではありません。文字コードをUTF-8にして保存してください（Excelでは「CSV UTF-8」）
core-file_kinds-is_unknown = テキストでも、対応している種類の文書でもありません。PDF、.docx、プレーンテキストのいずれかに書き出してください

## crates/core/catalogue/en/gate.ftl

core-gate-question = 実行するには「はい」、取り消すには「いいえ」と返信してください。
core-gate-question_parts = 実行するには「はい」, 取り消すには「いいえ」
core-gate-yes_button = はい
core-gate-no_button = いいえ
core-gate-asked_in_your_name = { $place }、あなたの名前で次の依頼がありました（リクエスト { $id }）。
core-gate-needs_your_approval = { $requester }さんから{ $place }次の依頼があり、あなたの承認が必要です（リクエスト { $id }）。
core-gate-in_direct_chat = { $platform }の個別チャットで
core-gate-in_group = { $platform }のグループで
core-gate-through_client = クライアント「{ $client }」経由で
core-gate-with_connect_code = { $platform }で連携コードを使って
core-gate-in_console = コンソールまたはAPIで
core-gate-choose_steps = 一部のステップだけ実行するには、番号を添えてください: はい 1,{ $step }
core-gate-cannot_be_undone = この操作は元に戻せません。
core-gate-steps_cannot_be_undone = ステップ{ $steps }の{ $count }件は元に戻せません。
core-gate-others_must_approve = あなたの「はい」のあと、さらに{ $others }人の承認が必要です。
core-gate-replaces_earlier = 前のリクエストはこの内容に置き換えられ、実行されません。
core-gate-already_ran = ⚠️ 同じ操作を{ $ago }に実行済みです。
core-gate-step_already_ran = ⚠️ ステップ{ $step }と同じ操作を{ $ago }に実行済みです。
core-gate-minutes = { $minutes ->
    [0] 1分以内
   *[other] { $minutes }分前
}
core-gate-warning_label = 警告
core-gate-read_with = { $tool } で読み取り
core-gate-made_up_address = このアドレスは、モデルが外部のテキストを読んだあとに作ったものです。アドレスの持ち主に、内容がすべて伝わります。
core-gate-more_fields = ほか{ $count }項目
core-gate-empty_value = （空）
core-gate-blank_lines = ⟨空行{ $count }行⟩
core-gate-still_waiting = 次の操作は、まだ返信をお待ちしています。
core-gate-to_be_sure = 念のため確認します。次の操作へのご返信でしょうか。
core-gate-came_too_early = この確認の表示前に届いた返信のため、何も実行していません。あらためて返信をお願いします。
core-gate-reminder = 再度のご確認です。
core-gate-is_parked = ⏳ 「はい」の返信を待っています。
core-gate-is_seconding = ⏳ { $names }さんが確認しました。承認を待っています。
core-gate-is_running = ⏳ { $names }さんが確認しました。実行中です。
core-gate-has_succeeded = ✅ { $names }さんが確認し、実行しました。
core-gate-has_failed = ⚠️ { $names }さんが確認しましたが、失敗しました。
core-gate-is_void = ⚠️ 無効になりました。実行されたかどうかは不明です。
core-gate-is_unknown = ⚠️ { $names }さんが確認しましたが、結果は不明です。
core-gate-is_stale = 🚫 { $names }さんが確認しましたが、対象が変更されていました。何も実行していません。
core-gate-was_stopped = 🚫 { $names }さんが確認しましたが、途中で中止されました。
core-gate-was_withdrawn = 🚫 取り下げられました。何も実行していません。
core-gate-was_declined = 🚫 { $names }さんが却下しました。何も実行していません。
core-gate-has_expired = ⌛ 期限が切れました。何も実行していません。
core-gate-was_superseded = 🚫 新しいリクエストに置き換えられました。何も実行していません。
core-gate-names_and = { $names }さんと{ $name }
core-gate-steps_then = { $steps }、続いて{ $next }
core-gate-written_by_model = 以下はAIが書いた文章です。assentからの確認や実行結果ではありません。

## crates/core/catalogue/en/gate_answers.ftl

core-gate_answers-needs_approval = 受け付けました。実行にはさらに承認が必要なため、次の方に依頼しました: { $names }（リクエスト { $id }）
core-gate_answers-confirmed_and_waiting = あなたは確認済みです。実行にはさらに承認が必要です: { $summary }
core-gate_answers-confirmed_already = すでに確認済みです。
core-gate_answers-not_yours = そのリクエストには、あなたは回答できません。
core-gate_answers-shown_elsewhere = そのリクエストは、別のチャットか、このチャットの参加者が変わる前に表示されたものです。表示された場所で返信するか、もう一度ご依頼ください。
core-gate_answers-never_shown = そのリクエストを表示できなかったため、「はい」は受け付けられません。
core-gate_answers-redis_away = Redisに接続できないため、何も実行していません。リクエストは残っていますので、少し待ってからもう一度返信してください。
core-gate_answers-no_such_step = ステップ{ $step }はないため、何も実行していません。リクエストは引き続き返信を待っています。
core-gate_answers-only_requester_chooses = ステップを選べるのは依頼者だけです。表示された内容すべてに対して、「はい」か「いいえ」で返信してください。
core-gate_answers-can_no_longer_approve = そのリクエストを承認する権限は、現在ありません。
core-gate_answers-no_longer_waiting =
    そのリクエストは、もう返信を待っていません: { $summary }
    { $status }
core-gate_answers-which_one =
    返信を待っているリクエストが複数あります。どれへのご返信でしょうか。

    { $choices }

    次のようにIDを添えて返信してください: はい { $example }
core-gate_answers-choice =
    { $id }（依頼者: { $requester }）
    { $summary }
core-gate_answers-second_needs_account = ほかの人の依頼を承認するにはチャットアカウントの連携が必要ですが、まだ連携されていません。

## crates/core/catalogue/en/gate_cards.ftl

core-gate_cards-asks = 依頼者: { $requester }（リクエスト { $id }）
core-gate_cards-proposes = { $proposer }からの提案です（リクエスト { $id }）:
core-gate_cards-nobody_to_ask = 承認できる人の中に、チャットアカウントを連携している人がいません
core-gate_cards-as_proposal = 提案への「はい」の返信によって
core-gate_cards-will_be_shown_in = このリクエストとあなたの発言は #{ $room } に表示されます。
core-gate_cards-approved_so_far = { $total }人中{ $given }人（{ $names }さん）が確認済みです。
core-gate_cards-needs_more = あと{ $count }人の「はい」が必要です（対象: { $who }）。
core-gate_cards-needs_yes = { $count }人の「はい」が必要です（対象: { $who }）。
core-gate_cards-how_to_answer = ボタンを押すか、このメッセージに返信するか、次のように送ってください: はい { $id }
core-gate_cards-needs_approval_on_card = 受け付けました。実行にはさらに承認が必要です（リクエスト { $id }）。{ $needed }
core-gate_cards-only_requester_so_far = そのリクエストには、あなたは回答できません。まず{ $requester }さん本人の確認が必要です。
core-gate_cards-not_among_approvers = そのリクエストには、あなたは回答できません。{ $needed }
core-gate_cards-may_not_call = そのリクエストには、あなたは回答できません。{ $cause }。実行できる方の返信を待っています。
core-gate_cards-needed_to_second = あなたは2人目の承認者として必要なため、先にほかの方が「はい」と返信する必要があります。リクエストは引き続き返信を待っています。
core-gate_cards-waits_out_freeze = 何も実行していません。リクエストは引き続き返信を待っています。{ $cause }。
core-gate_cards-say_which_card = そのリクエストに回答するには、ボタンを押すか、「はい { $id }」または「いいえ { $id }」と送ってください。
core-gate_cards-before_the_card = リクエストの表示前に届いた返信のため、何も実行していません。引き続き返信を待っています。
core-gate_cards-operators_script = 運用担当者のスクリプト
core-gate_cards-members_script = { $member }さんのスクリプト
core-gate_cards-question_headline = この質問に「はい」と回答
core-gate_cards-question_label = 質問
core-gate_cards-question_answered = ✅ { $names }さんが「はい」と回答しました。
core-gate_cards-notice =
    { $asker }からのお知らせです:
    { $quote }
core-gate_cards-standing_granted = { $until }まで、ここでの { $tool } の呼び出しは、値にかかわらず確認なしで実行します。この継続承認を終えるには「中止」と送ってください。
core-gate_cards-standing_used = { $tool } への継続承認（{ $until }まで有効）により実行しました。終えるには「中止」と送ってください。
core-gate_cards-standing_ended = 継続承認を終了しました。
core-gate_cards-standing_listed = 継続承認により、{ $until }まで、ここでの { $tool } は値にかかわらず確認なしで実行されます。
core-gate_cards-standing_not_allowed = その操作の継続承認を認めるポリシーがないため、何も実行していません。1回だけ実行するには「はい」と返信してください。
core-gate_cards-standing_too_long = その操作の継続承認は最長{ $limit }のため、何も実行していません。リクエストは引き続き返信を待っています。
core-gate_cards-standing_for_one_tool = 継続承認の対象は1つのツールだけですが、このリクエストには複数あるため、何も実行していません。引き続き返信を待っています。
core-gate_cards-standing_for_own_request = 継続承認は、ご自身がここで依頼した操作にだけ使えます。何も実行していません。リクエストは引き続き返信を待っています。

## crates/core/catalogue/en/gate_receipts.ftl

core-gate_receipts-done = 完了: { $what }
core-gate_receipts-failed = 失敗: { $what }
core-gate_receipts-unknown = 結果不明: { $what }
core-gate_receipts-expired = 期限切れ: { $what }
core-gate_receipts-cancelled = 取消: { $what }
core-gate_receipts-steps_ran = { $total }ステップ中{ $ran }ステップを実行しました。
core-gate_receipts-steps_ran_for_sure = { $total }ステップ中、確実に実行できたのは{ $ran }ステップです。
core-gate_receipts-step_line = { $step }. { $outcome }: { $what }
core-gate_receipts-step_done = 完了
core-gate_receipts-step_failed = 失敗
core-gate_receipts-step_unknown = 結果不明
core-gate_receipts-step_left_out = 対象外
core-gate_receipts-step_not_run = 未実行
core-gate_receipts-failure_cause = 原因:{ $cause }
core-gate_receipts-unknown_cause =
    原因:{ $cause }
    実行されたかどうかは分かりません。再試行はしません。もう一度依頼する前に、対象の状態を確認してください。
core-gate_receipts-said_no = { $name }さんが却下しました。
core-gate_receipts-said_no_because = { $name }さんが却下しました: { $reason }
core-gate_receipts-said_stop = { $name }さんが中止しました。
core-gate_receipts-nothing_ran = 何も実行していません。
core-gate_receipts-nothing_ran_because = 何も実行していません。{ $cause }。
core-gate_receipts-ask_again = 何も実行していません。まだ必要でしたら、もう一度ご依頼ください。
core-gate_receipts-not_approved_in_time = 期限内に承認されませんでした。何も実行していません。
core-gate_receipts-left_unanswered = 返信がないまま終了しました。
core-gate_receipts-caller_withdrew = 呼び出し元が取り下げました。何も実行していません。
core-gate_receipts-could_not_show = 内容をすべて表示できなかったため、実行しません。とても長い場合は、分けてご依頼ください。
core-gate_receipts-target_changed =
    確認のあとに対象が変更されたため、何も実行していません。今あらためて依頼すると、次の内容になります。

    { $preview }
core-gate_receipts-step_target_changed = 確認のあとに対象が変更されたため、実行しませんでした
core-gate_receipts-held_up_too_long = 「はい」の返信のあと、障害のため長時間実行できませんでした
core-gate_receipts-approvals_lapsed = 得られた承認が、組織のポリシーを満たさなくなりました
core-gate_receipts-tool_changed = ツールが変更されました
core-gate_receipts-could_not_start = 何度試しても開始できませんでした
core-gate_receipts-interrupted_by_stop = 「今すぐ中止」により中断されました
core-gate_receipts-interrupted_by_crash = 実行中にassentが停止しました
core-gate_receipts-restored_from_backup = この操作の終了前に作られたバックアップから、assentが復元されました
core-gate_receipts-work_removed = 実行待ちに入れた処理の記録が削除されたため、ここでは結果を確認できません。

## crates/core/catalogue/en/gate_rules.ftl

core-gate_rules-no_such_tool = { $tool } というツールはありません
core-gate_rules-no_longer_a_write = { $tool } は変更操作ではなくなりました
core-gate_rules-arguments_too_large = 引数が{ $limit } KBを超えています
core-gate_rules-arguments_do_not_fit = 引数が { $tool } の形式に合っていません（{ $faults }）
core-gate_rules-viewer_cannot_write = { $tool } は変更操作ですが、{ $name }さんは閲覧者のため、読み取りしかできません
core-gate_rules-firewall_refuses = { $org }のファイアウォールで { $tool } は許可されていません
core-gate_rules-policy_refuses = { $policy } のポリシーにより、{ $name }さんは { $tool } を呼び出せません
core-gate_rules-org_is_frozen = { $org }は凍結中です。管理者が { $prefix }unfreeze を送るまで、変更操作は実行されません
core-gate_rules-token_revoked = 依頼に使われたトークンは、取り消されたか期限切れです
core-gate_rules-account_unlinked = 依頼したアカウントは、連携が解除されています
core-gate_rules-too_many_steps = 1回の「はい」で実行できるのは{ $max_steps }ステップまでです
core-gate_rules-too_many_requests = { $name }さんのリクエストは、返信待ちか取り消された直後のものがすでに{ $most }件あります
core-gate_rules-too_few_approvers = ポリシーにより依頼者のほかに{ $needed }人の承認が必要ですが、依頼できるのは{ $available }人です
core-gate_rules-nobody_can_second = ポリシーでもう1人の承認が求められているため、この変更にも承認が必要ですが、ほかに承認できる人がいません。コマンドラインからのみ変更できます
core-gate_rules-no_account_to_ask = この変更操作には{ $name }さんのチャットでの「はい」が必要ですが、連携済みのチャットアカウントがありません
core-gate_rules-store_unavailable = assentのデータベースを利用できません。しばらくしてからお試しください
core-gate_rules-frozen_by = { $admin }さんが{ $org }を凍結しました。{ $meaning }
core-gate_rules-unfrozen_by = { $admin }さんが{ $org }の凍結を解除しました。{ $meaning }
core-gate_rules-already_frozen = { $org }はすでに凍結されています
core-gate_rules-already_unfrozen = { $org }は凍結されていません
core-gate_rules-policy_loosened =
    { $policy } のポリシーが緩和されました。
    変更前: { $before }
    変更後: { $after }
core-gate_rules-policy_with_condition = { $pattern }（{ $condition } の場合）
core-gate_rules-rule = 利用できる人: { $callers } / 変更操作に必要な承認: { $approval }
core-gate_rules-own_yes = 依頼者の「はい」
core-gate_rules-own_yes_within = 依頼者の「はい」（{ $wait }以内）
core-gate_rules-own_yes_and_others = 依頼者の「はい」と、さらに{ $others }人の承認（対象: { $seconders }、{ $wait }以内）
core-gate_rules-anyone = 全員
core-gate_rules-members_and_admins = メンバーと管理者
core-gate_rules-admins = 管理者
core-gate_rules-nobody = 該当者なし
core-gate_rules-shortage_with_cause = { $shortage }。{ $cause }
core-gate_rules-seconders_unlinked = { $names }はチャットアカウントを連携していません
core-gate_rules-seconders_unconfirmed = { $names }は管理者の確認（ロールまたはグループの設定）がまだ済んでいません
core-gate_rules-seconders_are_viewers = 閲覧者は承認できないため、{ $names }は対象外です
core-gate_rules-seconders_unreachable = { $names }には承認の依頼を送れませんでした
core-gate_rules-no_further_seconders = 承認者は{ $seconders }ですが、自分の依頼を自分で承認することはできません
core-gate_rules-names_and_more = { $names }ほか{ $others }人

## crates/core/catalogue/en/people.ftl

core-people-bad_group_name = { $typed } はグループ名に使えません。文字、数字、- と _ を使い、1〜{ $max }文字の1語にしてください
core-people-group_and_member = @{ $name } はグループとメンバーの両方にあります。メンバーを指すには { $name } と書くか、グループを別の名前で作ってください
core-people-no_such_group_or_member = { $org }に { $name } というグループやメンバーはありません
core-people-no_such_group = { $org }に @{ $group } というグループはありません
core-people-group_has_members_name = { $name } という名前のメンバーがいるため、グループには別の名前を付けてください
core-people-set_group = グループ @{ $group } のメンバーを設定
core-people-label_added = 追加
core-people-label_removed = 削除
core-people-invite_account = { $name }さん（{ core-tenancy-role }）の連携コードを{ $account }に送信
core-people-add_member_and_invite = { $addition }し、その連携コードを{ $account }に送信
core-people-you_are_invited =
    { $name }さん（{ core-tenancy-role }）として{ $org }に招待されています。参加するには、{ $lifetime }以内に次のとおり送ってください。期限を過ぎた場合は、{ $prefix }join で新しいコードを受け取れます。

    { $prefix }connect { $code }
core-people-invited_write_directly = あなたは招待されています。個別チャットで { $prefix }join を送っていただければ、そちらで連携コードをお渡しします。
core-people-invited = { $name }さんを{ core-tenancy-role }として招待しました。コードは個別チャットでご本人にお送りします。
core-people-not_reached = { $name }さんに個別チャットで連絡できませんでした。{ $lifetime }以内にご本人が個別チャットで { $prefix }join を送れば、コードを受け取れます。
core-people-invite_several = { $count }人を招待
core-people-label_invited = 招待中
core-people-open_invitation = 未連携（アカウント { $account } を招待中）
core-people-invitation_of = アカウント { $account } は{ $name }さんとして連携できます
core-people-invitation_waits = { $name }の招待にはもう1人の承認が必要なため、承認を依頼しました（リクエスト { $request }）。
core-people-already_a_member = { $mention }さんは、すでに{ $name }という名前でメンバーになっているため、招待していません。
core-people-account_not_told = このプラットフォームでは { $mention } のアカウントを特定できないため、連絡できませんでした。ご本人から { $prefix }join を送ってもらってください。
core-people-name_is_in_use = { $name }さん（アカウント { $account }）は、同じ名前か似た名前がすでに使われているため、招待していません。そのメンバーとして、または別の名前で招待するには、その方だけをメンションして「as 名前」を付けてください。
core-people-invite_by_mention_here = 招待する人をメンションするか、個別チャットで「{ $prefix }invite 名前」と送ってください
core-people-too_many_mentions = メンションできるのは{ $max }人までです
core-people-account_is_linked = そのアカウントは、すでにメンバーに連携されています
core-people-about_join = 管理者に参加を申請します
core-people-already_joined = あなたはすでに{ $name }さんとして{ $org }に参加しています。
core-people-join_where = 複数のチームで使われているため、ここからはあなたのチームを判断できません。チームのルームで { $prefix }join を送るか、管理者に連携コードを依頼してください。
core-people-join_asked = 管理者に申請しました。回答があり次第お知らせします。
core-people-join_asked_before = すでに申請済みです。申請できるのは{ $wait }に1回です。
core-people-join_too_busy = 参加の申請が集中しています。1時間後にもう一度申請するか、管理者に連携コードを依頼してください。
core-people-join_nobody_to_ask = 現在、管理者に申請を届けられません。管理者に連携コードを依頼してください。
core-people-join_declined = { $name }さんの参加申請は承認されませんでした。
core-people-let_join = { $name }さんを{ core-tenancy-role }として{ $org }に参加させる
core-people-let_join_warning = この名前は本人が付けたものです。誰のアカウントか分からない場合は「いいえ」と返信してください
core-people-join_now_needs_second = ポリシーが変わり、もう1人の承認が必要になりました。代わりに招待してください
core-people-asks_to_join = メンバー以外の方
core-people-label_before = 履歴
core-people-was_here_before = このアカウントは、以前ここで連携または招待されたことがあります
core-people-joined_as = その名前は先に使われたため、{ $name }として登録しました
core-people-joined_with_workspace = { $name }さん（{ core-tenancy-role }）、{ $org }へようこそ。「はい」の返信をいただくまで、何も変更しません。
core-people-about_role = メンバーのロールを変更します
core-people-about_remove = メンバーを削除します
core-people-not_a_member = { $mention } は{ $org }のメンバーではありません
core-people-confirms_member = ワークスペース経由で参加した方で、これまで管理者の確認を受けていません
core-people-unconfirmed = まだ承認者になれません
core-people-role_set = { $name }さんのロールを{ core-tenancy-role }に変更しました。
core-people-role_needs_second = もう1人の承認が必要なため、承認を依頼しました（リクエスト { $request }）。
core-people-removed = { $name }さんを{ $org }から削除しました。
core-people-removal_ended = これに伴い、待機中だった処理{ $count }件を終了しました。
core-people-last_account_deactivated = { $name }さんの{ $platform }のアカウントが無効になったため、連携を解除し、セッションとトークンを取り消しました。メンバーからも削除するには、次のように送ってください: { $prefix }remove { $name }
core-people-one_account_deactivated = { $name }さんの{ $platform }のアカウントが無効になったため、連携を解除しました。ほかのアカウントとトークンは引き続き使えます。それらも止めるには、次のように送ってください: { $prefix }remove { $name }

## crates/core/catalogue/en/rooms.ftl

core-rooms-about_room = このルームの設定を表示するか、名前を付けます
core-rooms-room_named = このルームに #{ $name } という名前を付け、{ $org }に固定しました。ここでは{ $org }のメンバーにだけ応答します。
core-rooms-room_renamed = このルームの名前を #{ $old } から #{ $name } に変更しました。設定とポリシーはそのまま引き継がれます。
core-rooms-room_heading = このルームは{ $org }の #{ $name } です。
core-rooms-room_has_no_name = このルームには名前がありません。管理者が「{ $prefix }room 名前」で付けられます。
core-rooms-room_is_shared = 社外と共有されているため、このルーム用に指定されたツールだけが使えます。
core-rooms-label_id = ID
core-rooms-label_tools = ツール
core-rooms-label_instructions = 指示
core-rooms-every_tool = ポリシーでグループに許可されているすべてのツール
core-rooms-no_tools = なし
core-rooms-instructions_not_shown = 設定済み（共有ルームでは表示しません）
core-rooms-rooms_of_org = { $org }のルーム: { $names }
core-rooms-org_has_no_rooms = { $org }には名前の付いたルームがありません。管理者がルームで「{ $prefix }room 名前」と送ると付けられます。
core-rooms-room_removed = このルームの名前 #{ $name } を削除し、固定も解除しました。
core-rooms-room_was_removed = ルーム #{ $name } が削除されました
core-rooms-change_room = ルーム #{ $name } を変更
core-rooms-room_settings = ツール: { $tools } / 指示: { $instructions }
core-rooms-bad_room_name = 「{ $typed }」はルーム名に使えません。文字、数字、- と _ を使い、{ $most }文字以内の1語にしてください
core-rooms-name_is_an_id = このルームへのリンクとして届きました。名前は # を付けずに書いてください
core-rooms-name_is_taken = #{ $name } という名前のルームがすでにあります。先にそちらの名前を変えるか、削除してください
core-rooms-too_many_rooms = 名前を付けられるルームは、1つの組織につき{ $most }件までです
core-rooms-no_such_room = { $name } という名前のルームはありません
core-rooms-room_is_gone = そのルームは削除されています
core-rooms-only_admins_name = ルームに名前を付けられるのは管理者だけです
core-rooms-only_groups_are_named = 名前を付けられるのはグループだけです
core-rooms-room_still_limits_tools = #{ $name } は使えるツールが制限されており、固定を解除するとその制限がなくなります。解除するには `assent room remove { $name }` を実行してください
core-rooms-instructions_too_long = ルームの指示は{ $most }文字までです
core-rooms-not_in_this_room = { $tool } はこのルームでは使えません
core-rooms-shared_room_is_closed = このルームは社外と共有されており、使えるツールが指定されていません。個別チャットでご依頼ください
core-rooms-not_in_shared_room = このルームは社外と共有されています。{ $prefix }{ $name } は個別チャットで送ってください
core-rooms-command_not_in_this_room = { $prefix }{ $name } には、このルームでは使えないツールが必要です
core-rooms-only_in_rooms = { $policy } のポリシーにより、{ $tool } を使えるのは { $rooms } だけです
core-rooms-not_in_a_group = { $policy } のポリシーで { $tool } は一部のメンバーに制限されているため、ほかの人が読める場所では使えません。個別チャットでご依頼ください
core-rooms-not_for_this_token = { $tool } はこのトークンでは使えません
core-rooms-removed_room = 削除済みのルーム
core-rooms-rule_only_in = { $rule } / 使える場所: { $rooms }
core-rooms-rule_in_no_group = { $rule } / ポリシーで指定されていないグループでは使用不可
core-rooms-rule_asks_in = { $rule } / 承認を依頼する場所: { $room }
core-rooms-rule_standing = { $rule } / 継続承認: 最長{ $time }

## crates/core/catalogue/en/runs.ftl

core-runs-running = 実行中: { $what } · { $time }
core-runs-running_with_line = 実行中: { $what } · { $time } ·「{ $line }」
core-runs-step_of = ステップ{ $step }/{ $total }、{ $what }
core-runs-ended = 終了: { $what }
core-runs-seconds = { $seconds }秒
core-runs-minutes = { $minutes }分
core-runs-hours = { $hours }時間{ $minutes }分
core-runs-took = { $what } · { $time }
core-runs-timed_out = 制限時間の{ $limit }以内に応答がありませんでした
core-runs-all_is_in_log = 以上は出力（{ $size }）の末尾です。全文は { $log } にあります。
core-runs-ends_are_in_log = 以上は出力（{ $size }）の末尾です。{ $limit }を超える分は途中を省き、残りを { $log } に保存しました。
core-runs-rest_not_kept = 以上は出力（{ $size }）の末尾です。残りは保存できませんでした。
core-runs-result_is_in_log = 全文は { $log } にあります。
core-runs-cut_here = {"["}… { $size }を省略 …]
core-runs-picture_not_kept = {"["}保存できなかった画像]
core-runs-read_failed = { $tool } の実行に失敗しました: { $cause }
core-runs-cannot_start = このノードでは { $program } を起動できません（{ $cause }）
core-runs-no_folder = フォルダー { $folder } がこのノードにありません
core-runs-exited_with = 終了コード{ $code }で終了しました
core-runs-killed_by = シグナル{ $signal }により終了しました
core-runs-outlived = {"["}起動したプロセスを終了できませんでした。まだ動いている可能性があります。]

## crates/core/catalogue/en/stored_files.ftl

core-stored_files-empty = ファイルが空です
core-stored_files-too_large = ファイルの大きさは{ $limit }までです
core-stored_files-details_too_long = ファイルのフォルダー、タグ、説明、代替テキストは、それぞれ{ $max }文字までです
core-stored_files-chats_are_full = この組織のチャットのファイルは、すでに{ $limit }に達しています。古いものは順に期限切れになります
core-stored_files-no_such_file = ファイル { $name } はありません
core-stored_files-removed = { $name } は削除されています
core-stored_files-not_in_bucket = { $name } はこのゲートウェイのバケットにありません
core-stored_files-not_in_folder = { $name } はこのゲートウェイのファイル用フォルダーにありません

## crates/core/catalogue/en/tenancy.ftl

core-tenancy-bad_name = { $typed } は名前に使えません。文字、数字、空白、記号（- _ . ' &）を使い、1〜{ $max }文字にしてください
core-tenancy-bad_member_name = { $typed } はメンバー名に使えません。メールアドレスにするか、文字、数字、空白、記号（- _ . ' &）を使い、1〜{ $max }文字にしてください
core-tenancy-not_a_role = { $typed } というロールはありません。viewer（閲覧者）、member（メンバー）、admin（管理者）のいずれかを指定してください
core-tenancy-role = { $role ->
    [admin] 管理者
    [member] メンバー
   *[viewer] 閲覧者
}
core-tenancy-not_a_time_zone = { $typed } というタイムゾーンはありません。Asia/Tokyo や UTC のように指定してください
core-tenancy-member_exists = { $org }には{ $name }という名前のメンバーがすでにいます
core-tenancy-no_such_member = { $org }に{ $name }という名前のメンバーはいません
core-tenancy-only_admin = { $name }さんは{ $org }のただ1人の管理者です。先にほかの人を管理者にしてください
core-tenancy-org_is_gone = その組織はもう存在しません
core-tenancy-bad_org_name = { $typed } は組織名に使えません。文字、数字、空白、記号（- _ . , ' &）を使い、1〜{ $max }文字にしてください

## crates/core/catalogue/en/threads.ftl

core-threads-cleared_for_everyone = { $org }の全員について、このスレッドの内容を消去しました。最初からやり直せます。
core-threads-cleared_for_viewer = このスレッドでのあなたとのやり取りを消去しました。スレッド全体の消去は、メンバーが行えます。
core-threads-no_room_to_read = 読み取れるのは、ボットが過去のメッセージを読めるプラットフォームの、依頼があったグループだけです
core-threads-room_not_read = ルームを読み取れませんでした（{ $cause }）
core-threads-room_too_slow = プラットフォームから、ルームのメッセージを時間内に取得できませんでした
core-threads-personal_needs_second = これはあなただけのものですが、ポリシーにより、承認のためにほかの人へ表示されてしまいます

## crates/core/catalogue/en/time.ftl

core-time-right_now = 今すぐ
core-time-not_a_schedule = { $typed } をスケジュールとして読み取れません。「平日 9時」「毎週月曜 9:00」「毎月1日 8時」「15分ごと」のように書くか、5項目のcron形式で書いてください
core-time-bad_cron_line = { $typed } を5項目のcron形式として読み取れません（{ $cause }）
core-time-never_due = { $typed } に当たる日時はありません
core-time-too_often = 繰り返しの間隔は1分以上にしてください
core-time-too_seldom = 繰り返しの間隔は1年以内にしてください
core-time-needs_time_of_day = 何時にしますか？「{ $typed } 9時」のように、時刻も書いてください
core-time-needs_day = どの日にしますか？「毎週月曜 9時」や「毎月1日 9時」のように書いてください
core-time-different_minutes = 1つのスケジュールに複数の時刻を入れる場合は、9:30と17:30のように、分をそろえてください
core-time-examples = 「明日9時」「金曜 17:30」「3月2日 9:00」「2時間後」
core-time-not_a_time = { $typed } を日時として読み取れません。{ $examples }のように書いてください
core-time-not_part_of_time = { $typed } が日時の続きなのか、本文なのか判断できません。日時はご自身のタイムゾーンで、{ $examples }のように書いてください。本文の場合は、改行してから書き始めてください
core-time-not_a_date = { $typed } を日付として読み取れません。「2027年3月2日」のように書いてください
core-time-not_a_time_of_day = { $typed } を時刻として読み取れません。「09:00」のように書いてください
core-time-in_the_past = { $time }は過去の日時です。これより後の日時か、「今すぐ」を指定してください
core-time-too_far_away = { $time }は5年以上先です
core-time-what_time = 何時にしますか？「{ $day } 9時」のように、時刻も書いてください
core-time-which_hour = { $morning }と{ $evening }のどちらでしょうか？どちらかの形で書くか、「午前」「午後」を付けてください
core-time-which_month = { $typed } のどちらが月なのか判断できません。「3月2日」のように書いてください
core-time-which_week = 「{ $typed }」は、{ $earlier }と{ $later }のどちらでしょうか？日付で書いてください
core-time-no_such_time = { $typed } という時刻はありません
core-time-no_such_day = 「{ $typed }」という日付はありません
core-time-other_weekday = { $date }は{ $weekday }です
core-time-your_zone = お使いのタイムゾーン
core-time-skipped_by_clocks = { $zone }では時計が進むため、{ $time }は存在しません。別の時刻を指定してください
core-time-comes_twice = { $zone }では時計が戻るため、{ $time }が2回あります。1回目なら { $first }、2回目なら { $second } と書いてください
core-time-weekday_names = 月, 火, 水, 木, 金, 土, 日
core-time-long_weekday_names = 月曜日, 火曜日, 水曜日, 木曜日, 金曜日, 土曜日, 日曜日
core-time-month_names = 1月, 2月, 3月, 4月, 5月, 6月, 7月, 8月, 9月, 10月, 11月, 12月
core-time-instant_format = %Y年%b%-d日(%a) %H:%M
core-time-short_time_format = %b%-d日(%a) %H:%M
core-time-clock_change_format = %Y年%b%-d日(%a) %H:%M
core-time-day_format = %Y年%b%-d日(%a)
core-time-date_format = %Y年%b%-d日
core-time-day_of_month_format = %b%-d日
core-time-in_zone = { $time }（{ $zone }）
core-time-duration = { $count }{ $unit ->
    [day] 日
    [hour] 時間
    [minute] 分
   *[second] 秒
}

## crates/core/catalogue/en/usage.ftl

core-usage-team_commands = ここで使えるチームのコマンド:
core-usage-more_commands = …ほか{ $count }件。一覧は { $prefix }tools で確認できます。
core-usage-tools_here = ここで使えるツールは、すぐに実行するものが{ $reads }件、実行前に確認するものが{ $writes }件です。一覧は { $prefix }tools で確認できます。
core-usage-no_tools_here = ここで使えるツールはありません。
core-usage-in_direct_chat_only = 個別チャットでは次も使えます: { $names }
core-usage-for_admins = 管理者のみ使えます。
core-usage-for_direct_chats = 個別チャットでのみ使えます。
core-usage-no_help_for = ここには { $name } というコマンドやツールはありません。一覧は { $prefix }help で確認できます
core-usage-did_you_mean = { $prefix }{ $name } というコマンドはありません。{ $prefix }{ $meant } のことでしょうか？
core-usage-did_you_mean_help = ここには { $name } というコマンドやツールはありません。{ $meant } のことでしょうか？
core-usage-did_you_mean_tool = { $name } というツールはありません。{ $meant } のことでしょうか？
core-usage-usage = 使い方: { $prefix }{ $written }
core-usage-more_arguments = …ほか{ $count }件
core-usage-with_default = { $kind }（既定値: { $value }）
core-usage-optional = { $kind }（省略可）
core-usage-kind_text = テキスト
core-usage-kind_matching = { $pattern } に一致するテキスト
core-usage-kind_integer = 整数
core-usage-kind_number = 数値
core-usage-kind_boolean = true または false
core-usage-kind_choice = { $choices } のいずれか
core-usage-kind_list = リスト（各要素は{ $kind }）
core-usage-kind_object = { $parts } を持つオブジェクト
core-usage-kind_map = オブジェクト
core-usage-kind_any = 任意の値
core-usage-missing_argument = { $name } が指定されていません
core-usage-unknown_argument = { $name } という引数はありません。= を含む値は引用符で囲んでください
core-usage-misspelt_argument = { $name } という引数はありません。{ $meant } のことでしょうか？
core-usage-repeated_argument = { $name } が2回指定されています
core-usage-extra_value = 値「{ $value }」が余分です。空白を含む値は引用符で囲んでください
core-usage-wrong_value = { $name } に「{ $value }」は指定できません。指定できるのは、{ $kind }です
core-usage-list_in_brackets = { $name } はリストです。{ $name }=a,b の形か、JSONで書いてください
core-usage-unclosed_quote = 引用符が閉じられていません
core-usage-does_not_fit = { $cause }
core-usage-too_many_values = コマンドに指定できる値は{ $most }個までです。それ以上はJSONで指定してください

## tools/commands/catalogue/en/commands.ftl

commands-commands-value_is_missing = { $argument } が指定されていません
commands-commands-value_would_be_an_option = その { $argument } の値では、プログラムの引数が「-」で始まり、オプションとして解釈されてしまいます
commands-commands-value_has_control = { $argument } には、NULやESCなどの制御文字を含められません
commands-commands-value_is_no_segment = { $argument } はパスの一部になるため、空、「.」、「..」にはできません
commands-commands-value_unfit_for_header = { $argument } はヘッダーに入るため、改行や制御文字を含めたり、先頭や末尾を空白にしたりはできません
commands-commands-value_has_separator = { $argument } の各要素には、区切り文字の「{ $separator }」を含められません
commands-commands-value_is_inexact = { $argument } は大きすぎて、正確に送信できない数値です
commands-commands-values_too_long = 値が長すぎます。{ $part }は{ $limit } KBまでです
commands-commands-part_program_argument = プログラムの引数1つ
commands-commands-part_address = アドレス
commands-commands-part_header = ヘッダー1つ
commands-commands-node_lacks_folder = ノード { $node } にフォルダー { $folder } がありません。このツールは { $added_on } で追加されたもので、すべてのノードにそのフォルダーが必要です
commands-commands-node_lacks_program = ノード { $node } に、実行できるプログラム { $program } がありません。このツールは { $added_on } で追加されたもので、すべてのノードにそのプログラムが必要です
commands-commands-cannot_connect = { $host } には何も送信していません（{ $cause }）
commands-commands-no_answer = { $host } から応答がありませんでした（{ $cause }）
commands-commands-answered = { $host } が { $status } を返しました
commands-commands-redirected = { $host } が { $status }（{ $target } へのリダイレクト）を返しました。リダイレクトには従いません
commands-commands-answer_broke_off = 応答が途中で切れました（{ $cause }）
commands-commands-accepted_for_later = { $status }: サーバー側の処理はまだ終わっていません
commands-commands-label_request = リクエスト
commands-commands-preview_timed_out = { $limit }以内に終わりませんでした
commands-commands-add_tool = ツール { $name } を追加
commands-commands-replace_tool = ツール { $name } を置き換え
commands-commands-replace_import = { $name } としてインポートしたツールすべてを、1つのツールに置き換え
commands-commands-label_runs = 実行のタイミング
commands-commands-label_preview = 確認の前に毎回、承認なしで実行
commands-commands-runs_unasked = 確認なしで、すぐに
commands-commands-runs_after_yes = 「はい」の返信のあと
commands-commands-operators_tool = { $name } はゲートウェイのマシン上でプログラムを実行するため、置き換えや削除は運用担当者のみ行えます
commands-commands-tool_was_removed = ツール { $name } が削除されました

## tools/knowledge/catalogue/en/knowledge.ftl

knowledge-knowledge-add_text = { $org }のナレッジにテキストを追加（メンバー全員が検索できます）
knowledge-knowledge-add_web_page = { $org }のナレッジにWebページを追加（メンバー全員が検索できます）
knowledge-knowledge-add_file = { $org }のナレッジにファイルを追加（メンバー全員が検索できます）
knowledge-knowledge-label_title = タイトル
knowledge-knowledge-label_text = 本文
knowledge-knowledge-label_address = アドレス
knowledge-knowledge-label_file = ファイル
knowledge-knowledge-label_opening = 冒頭
knowledge-knowledge-label_replaces = 置き換える文書
knowledge-knowledge-document_saved = 文書 { $id }
knowledge-knowledge-document_unchanged = 追加したときから変更はありません

## tools/mcp/catalogue/en/mcp.ftl

mcp-mcp-run_tool = { $server } で { $tool } を実行
mcp-mcp-run_described_tool = { $server } で { $tool } を実行:「{ $about }」
mcp-mcp-run_unaccepted_tool = { $server } で { $tool } を実行（新規または変更されたツールで、管理者はまだ受け入れていません）
mcp-mcp-server_failed = MCPサーバー { $server }: { $cause }
mcp-mcp-tool_gave_no_reason = ツールは理由を示しませんでした
mcp-mcp-login_lapsed = ログインの期限が切れています。`assent mcp login { $server }` で更新できます
mcp-mcp-login_lapsed_alert = ログインの期限が切れたため、MCPサーバー { $server } のツールが使えなくなりました。`assent mcp login { $server }` で更新できます。
mcp-mcp-server_was_removed = MCPサーバー { $server } が削除されました

## tools/media/catalogue/en/media.ftl

media-media-generate_picture = 画像を生成
media-media-generate_video = 動画を生成
media-media-generate_video_from_picture = 画像から動画を生成
media-media-generate_audio = 音声を生成
media-media-generate_avatar = アバター動画を生成
media-media-speak_text = テキストを読み上げ
media-media-transcribe_recording = 録音を文字起こし
media-media-upscale_picture = 画像を高解像度化
media-media-remove_background = 画像の背景を削除
media-media-repaint_picture = 画像の一部を描き直し
media-media-label_prompt = プロンプト
media-media-label_provider = 使用モデル
media-media-label_cost = 費用
media-media-label_folder = フォルダー
media-media-estimated_cost = 約{ $cost }
media-media-picture_cap_reached = { $org }の画像の上限は月{ $cap }枚で、今月はすでに{ $made }枚生成しています
media-media-video_cap_reached = { $org }の動画の上限は月{ $cap }本で、今月はすでに{ $made }本生成しています
media-media-file_with_id = { $file }、ID { $id }
media-media-files_made = { $more ->
    [0] { $file }、ID { $id }
   *[other] { $file }、ID { $id }、ほか{ $more }件
}
media-media-job_under_way_in_chat = メディアジョブ { $job } を処理中です。結果はここにお届けします。
media-media-job_under_way = メディアジョブ { $job } を処理中です。状況は mediaJobStatus で確認できます。
media-media-picture_late = メディアジョブ { $job } はまだ処理中です。画像は後ほど届きます
media-media-job_ready = メディアジョブ { $job } の結果ができました: { $files }
media-media-job_failed =
    失敗: メディアジョブ { $job }、{ $request }
    原因: { $cause }
media-media-no_result = { $provider } から結果を得られませんでした（{ $cause }）。
media-media-no_result_maybe_billed = { $provider } から結果を得られませんでした（{ $cause }）。料金が発生している可能性があります。
media-media-import_file = ファイルをライブラリにコピー
media-media-label_from = コピー元
media-media-label_credit = クレジット
media-media-stock_credit = { $author }（{ $library }）
media-media-import_failed = コピーできませんでした（{ $cause }）
media-media-draw_design = デザインを作成
media-media-change_design = デザインを変更
media-media-label_name = 名前
media-media-label_canvas = キャンバス
media-media-label_text = テキスト
media-media-label_picture = 画像
media-media-canvas = { $width } × { $height }、背景 { $background }、要素{ $elements }個
media-media-picture_joins_library = { $file }（ライブラリに追加されます）
media-media-design_drawn = { $file }、ID { $id }、デザイン { $design }
media-media-design_changed_meanwhile = その間に、ほかの人がデザインを変更しました
media-media-work_under_way = メディアジョブ { $job } は処理中です。
media-media-work_ready = メディアジョブ { $job } が完了しました。結果はファイルの一覧にあります。
media-media-work_failed = メディアジョブ { $job } は失敗しました: { $cause }

## tools/memory/catalogue/en/memory.ftl

memory-memory-about_remember = 確認のうえ、あなた用またはこのルーム用に記憶します
memory-memory-about_memory = ここで記憶している内容を表示します
memory-memory-about_forget = 記憶している内容を削除します
memory-memory-remember_for_person = { $name }さん専用として記憶
memory-memory-remember_for_room = このルームの全員用として記憶
memory-memory-remember_for_org = { $org }の全員用として記憶
memory-memory-label_text = 内容
memory-memory-remembered = 記憶 { $id }
memory-memory-forget = 記憶 { $id } を削除
memory-memory-forgotten = 記憶 { $id } を削除しました。
memory-memory-removed_with_room = ルームの記憶{ $count }件
memory-memory-remembered_here = ここで記憶している内容:
memory-memory-listed =
    { $id }: { $text }
    （{ $whose }、{ $author }さん、{ $when }）
memory-memory-your_own = あなた専用
memory-memory-of_this_room = このルーム用
memory-memory-of_the_org = { $org }全体用
memory-memory-and_more = ほかに{ $count }件あります。「{ $prefix }memory 検索語」で探せます。
memory-memory-how_to_forget = 「{ $prefix }forget ID」で削除できます。
memory-memory-nothing_remembered = ここではまだ何も記憶していません。「{ $prefix }remember 本文」で追加できます。
memory-memory-nothing_matches = ここで記憶している内容に、その語を含むものはありません。
memory-memory-wrong_length = 記憶できるのは1〜{ $limit }文字ですが、これは{ $chars }文字です
memory-memory-only_admins_remember_for_all = 組織全体の記憶を追加できるのは管理者だけです
memory-memory-all_is_for_admins = { $prefix }remember all は管理者のみ使えます。本文が all で始まる場合は、引用符で囲んでください
memory-memory-already_remembered = その内容は、すでに { $id } として記憶しています
memory-memory-memory_is_full = ここの記憶は、すでに上限の{ $limit }件です。先にいくつか削除してください
memory-memory-no_such_memory = 記憶 { $id } はありません
memory-memory-only_author_or_admin = 記憶を削除できるのは、登録した本人か管理者だけです

## tools/routines/catalogue/en/routines.ftl

routines-routines-about_remind = 個別チャットでリマインドします
routines-routines-about_every = 決まったスケジュールで依頼を実行します
routines-routines-about_routines = ルーチンとリマインダーの一覧表示、一時停止、再開、削除を行います
routines-routines-remind_usage = 「{ $prefix }remind 10分後 カナリアを確認」や「{ $prefix }remind 毎週金曜16時 勤怠入力」のように書いてください
routines-routines-every_usage = 「{ $prefix }every 平日 9時 昨日のエラーをまとめて」のように書いてください
routines-routines-will_remind = { $when }にお知らせします。取り消すには { $prefix }routines remove { $name } を送ってください。
routines-routines-will_remind_directly = { $when }に、個別チャットでお知らせします。
routines-routines-no_routines = ここにはルーチンがありません。{ $prefix }remind や { $prefix }every で追加できます。
routines-routines-now_paused = ルーチン { $name } を一時停止しました。
routines-routines-now_resumed = ルーチン { $name } を再開しました。
routines-routines-now_removed = ルーチン { $name } を削除しました。
routines-routines-starts_once = { $time }
routines-routines-starts_every = 「{ $schedule }」の繰り返し
routines-routines-starts_on_webhook = { $format } のWebhook
routines-routines-starts_on_message = { $pattern } を含むメッセージ
routines-routines-starts_on_message_from = { $senders } からの、{ $pattern } を含むメッセージ
routines-routines-does_prompt = 依頼: { $text }
routines-routines-does_run = 実行: { $tool }
routines-routines-does_say = 送信: { $text }
routines-routines-does_post = イベントを投稿
routines-routines-next_at = 次回 { $time }
routines-routines-status_paused = 一時停止中
routines-routines-status_missed = 未実行
routines-routines-status_failing = 失敗が続いたため一時停止中
routines-routines-and_more = ほか{ $count }件
routines-routines-add_routine_in = #{ $room } にルーチンを追加
routines-routines-add_private_routine = あなたの個別チャットにルーチンを追加
routines-routines-remove_routine = ルーチン { $name } を削除
routines-routines-label_prompt = 依頼内容
routines-routines-label_text = 本文
routines-routines-label_does = 内容
routines-routines-label_when = 日時
routines-routines-label_next = 今後の予定
routines-routines-named = 名前は { $name } です。
routines-routines-no_such_routine = { $name } というルーチンはありません
routines-routines-owner_or_admin = ルーチン { $name } を変更できるのは、所有者か管理者だけです
routines-routines-room_has_no_name = ルーチンには名前の付いたルームが必要ですが、このルームにはまだ名前がありません。管理者が「!room 名前」で付けられます
routines-routines-other_room_needs_admin = 別のルームにルーチンを追加できるのは管理者だけです。そのルームでご依頼ください
routines-routines-routines_make_none = ルーチンからルーチンを追加することはできません
routines-routines-every_or_at = every にスケジュールを、または at に日時を指定してください
routines-routines-at_needs_interval = 初回の日時を指定できるのは、「2時間ごと」のような間隔のスケジュールだけです
routines-routines-prompt_or_say = 依頼内容か、送る本文のどちらか一方を指定してください
routines-routines-time_has_passed = その日時は過ぎています。これより後の日時を指定してください
routines-routines-nothing_to_do = 行うこととして、プロンプト、実行するツール、伝える言葉のいずれかを指定してください（コマンドラインでは --prompt、--run、--say）
routines-routines-empty_text = 本文が空です
routines-routines-text_too_long = 本文が{ $max }文字を超えています
routines-routines-bad_max_runs = 1時間あたりの実行回数は、1〜{ $max }で指定してください
routines-routines-wait_too_long = 提案が返信を待てるのは、最長{ $longest }です
routines-routines-too_many_routines = ルーチンとリマインダーが、すでに上限の{ $max }件あります。先に1つ削除してください
routines-routines-empty_pattern = パターンと、その中の各選択肢は、空にできません
routines-routines-pattern_too_long = パターンは{ $max }文字までです
routines-routines-bad_pattern = その正規表現は使えません（{ $cause }）
routines-routines-has_no_owner = ルーチン { $name } には所有者がいません。所有者を指定して追加し直してください（コマンドラインでは --as）
routines-routines-has_no_room = ルーチン { $name } には投稿先がありません。ルームを指定して追加し直してください（コマンドラインでは --in）
routines-routines-only_posts = ルーチン { $name } はWebhookのイベントを投稿するだけなので、実行するものはありません
routines-routines-over_limit = ルーチン { $name } は、1時間あたりの実行回数の上限（{ $limit }回）に達しました
routines-routines-unnamed_alert = アラート
routines-routines-alert_on = { $place } の { $alert }
routines-routines-firing = 🔥 { $alert }
routines-routines-resolved = ✅ 解消しました: { $alerts }
routines-routines-resolved_after = ✅ { $time }で解消しました: { $alerts }
routines-routines-others_still_firing = { $resolved }。ほかに{ $count }件が発生中です。
routines-routines-forge_event = 🔔 { $repository }: { $event }（{ $sender }）
routines-routines-forge_connected = 🔔 { $repository }: Webhookは正常に動作しています
routines-routines-json_event = 🔔 { $routine } へのイベントです
routines-routines-not_looked_into = { $routine } が1時間あたりの実行回数の上限（{ $limit }回）に達したため、これは調査しません。
routines-routines-storm_count = ⚡ { $routine } にさらに{ $count }件届きました。多すぎるため、個別の投稿や調査は行いません
routines-routines-storm_count_and_resolved = ⚡ { $routine } にさらに{ $count }件届きました。多すぎるため、個別の投稿や調査は行いません。この間に{ $resolved }件が解消しました
routines-routines-storm_resolved = ✅ { $routine } で件数だけお知らせしたもののうち、{ $count }件が解消しました
routines-routines-reminder = ⏰ リマインダー:{ $text }
routines-routines-routine_says = ルーチン { $name } からのお知らせです:{ $text }
routines-routines-proposer = ルーチン { $name }
routines-routines-alert_has_resolved = アラートが解消しました
routines-routines-late_run = { $name } の実行が遅れました。予定は{ $due }でした。
routines-routines-late_reminder = お知らせが遅れました。予定は{ $due }でした。
routines-routines-run_failed = ルーチン { $name } が失敗しました: { $cause }
routines-routines-failed_in_a_row = { $count }回続けて失敗しました（最後のエラー:「{ $cause }」）
routines-routines-paused_until_resumed = ルーチン { $name } を一時停止しました。{ $cause }。再開するには { $prefix }routines resume { $name } を送ってください。
routines-routines-paused_until_added_again = ルーチン { $name } を一時停止しました。{ $cause }。assentの運用担当者が追加し直せます。
routines-routines-due_after_backup = バックアップが復元されました。ルーチン { $name } は、バックアップ作成後の{ $due }以降に実行予定があり、すでに実行された可能性があります。その分は実行し直しません。
routines-routines-run_in_backup = バックアップが復元されました。その時点でルーチン { $name } が実行中でしたが、実行し直しません: { $subject }
routines-routines-is_paused = ルーチンは一時停止中です
routines-routines-is_frozen = 組織が凍結中のため、提案できません
routines-routines-still_running = 前回までの実行が終わっていません
routines-routines-resolved_first = 先にアラートが解消しました
routines-routines-bots_in_a_loop = ボットによる実行が続きすぎました
routines-routines-skipped_a_bots_message = ボットによる実行が{ $runs }回続いたため、ルーチン { $name } はボットの最新のメッセージを調査しませんでした。ご自身で確認してください。
routines-routines-owner_is_gone = 所有者がいなくなりました
routines-routines-room_is_gone = 投稿先がなくなりました
routines-routines-room_refuses = ルームにメッセージを投稿できませんでした
routines-routines-kept_failing = エラーが続きました
routines-routines-in_a_backup = 復元したバックアップの時点で実行中でした

## tools/social/catalogue/en/commands.ftl

social-commands-about_post = 投稿を予約します。日時は「今すぐ」「明日9時」のように書きます
social-commands-about_posts = 投稿の一覧や詳細を表示します
social-commands-about_edit = 投稿の本文を変更します
social-commands-about_move = 投稿の日時を変更するか、失敗した投稿を再送します
social-commands-about_delete = 投稿を削除します。live を付けると、投稿先からも削除します
social-commands-about_draft = 下書きを保存します
social-commands-about_drafts = 下書きの一覧を表示します
social-commands-about_approve = 下書きを承認して予約します
social-commands-about_reject = 下書きを差し戻します
social-commands-about_inbox = 返信が必要なコメントを表示するか、新着の通知を設定します
social-commands-about_reply = コメントに返信します
social-commands-about_done = コメントを対応済みにします
social-commands-about_stats = 実績や、投稿に適した時間帯を表示します
social-commands-about_campaigns = キャンペーンの一覧や詳細を表示します
social-commands-about_channels = チャンネルの一覧を表示します
social-commands-about_digest = 週次ダイジェストの受け取りを設定します
social-commands-say_where = 「{ $prefix }{ $command } to { $example } 明日9時 こんにちは」のように、投稿先を指定してください。指定できるのは { $channels }、または all（すべて）です
social-commands-say_when = 「{ $prefix }post 明日9時 こんにちは」や「{ $prefix }post 今すぐ こんにちは」のように、日時を指定してください
social-commands-days_out_of_range = 日数は1〜{ $most }で指定してください
social-commands-heading_scheduled = 予約済み
social-commands-heading_not_sent = 未送信
social-commands-heading_published = 公開済み
social-commands-heading_drafts = 下書き
social-commands-and_more = ほかにもあります
social-commands-no_posts = 投稿はまだありません。「{ $prefix }post 明日9時 こんにちは」のように送ってみてください。
social-commands-posts_hint = 「{ $prefix }posts ID」で詳細を表示します。変更には { $prefix }edit、{ $prefix }move、{ $prefix }delete を使います。
social-commands-no_drafts = 下書きはありません。「{ $prefix }draft 本文」で作成できます。
social-commands-drafts_hint = 「{ $prefix }approve ID [日時]」で予約し、「{ $prefix }reject ID [メモ]」で差し戻します。
social-commands-post_headline = { $channel }への投稿 { $id }: { $state }
social-commands-state_draft = 下書き
social-commands-state_scheduled = 予約済み
social-commands-state_publishing = 公開処理中
social-commands-state_published = 公開済み
social-commands-state_not_sent = 未送信
social-commands-review_pending = 承認待ち
social-commands-review_approved = 承認済み
social-commands-review_rejected = 差し戻し済み
social-commands-label_date = 日時
social-commands-label_approval = 承認
social-commands-label_by = 担当者
social-commands-label_link = リンク
social-commands-label_error = エラー
social-commands-heading_channels = チャンネル
social-commands-no_channels = チャンネルはまだありません。`assent channel add feed` で作成できます。
social-commands-channel_disabled = 無効
social-commands-channel_needs_credentials = 認証情報の更新が必要
social-commands-heading_campaigns = キャンペーン
social-commands-no_campaigns = キャンペーンはありません。作成を依頼するか、{ $prefix }run campaignCreate name=新商品 のように送ってください。
social-commands-campaigns_hint = 「{ $prefix }campaigns 名前」で進捗を表示します。
social-commands-from_day = { $day }から
social-commands-until_day = { $day }まで
social-commands-campaign_heading = キャンペーン「{ $name }」
social-commands-campaign_posts = 投稿: 公開済み{ $published }件、予約済み{ $scheduled }件、下書き{ $drafts }件、未送信{ $failed }件
social-commands-campaign_drew = 反応は、{ $likes }、{ $comments }でした。
social-commands-campaign_goal = 目標: { shared-metric } { $current }/{ $target }（{ $percent }%）
social-commands-campaign_best_post = 最も好評: { $excerpt }
social-commands-campaign_next_post = 次の投稿: { $time } { $excerpt }
social-commands-heading_inbox = 返信が必要なコメント
social-commands-inbox_empty = 返信が必要なコメントはありません。{ $prefix }inbox on を送ると、新着をお知らせします。
social-commands-comment_under = 元の投稿: { $excerpt }
social-commands-comment_author = 投稿者 { $author }:
social-commands-older_comments_follow = これらに対応すると、さらに古いコメントを表示します。
social-commands-inbox_hint = 「{ $prefix }reply ID 本文」で返信し、「{ $prefix }done ID」で対応済みにします。
social-commands-inbox_on = 新しいコメントを個別チャットでお知らせします。
social-commands-inbox_off = 新しいコメントのお知らせを止めました。
social-commands-digest_on = 毎週月曜の07:00に、ダイジェストを個別チャットでお送りします。このゲートウェイで有効（digest.enabled）になっていて、組織にモデルが設定されている場合に限ります。
social-commands-digest_off = 週次ダイジェストの配信を止めました。
social-commands-last_days = 過去{ $days }日間
social-commands-change_from = （{ $percent }%、前の期間は{ $before }）
social-commands-figure = { shared-metric }: { $total }
social-commands-impressions = インプレッション{ $total }回
social-commands-likes = いいね{ $total }件
social-commands-comments = コメント{ $total }件
social-commands-shares = シェア{ $total }件
social-commands-followers = フォロワー{ $total }人
social-commands-heading_best_times = 反応の多い時間帯（{ $zone }）
social-commands-best_time = { $weekday } { $time }: 投稿{ $posts }件の平均で{ $average }
social-commands-about_pasted = 手動チャンネルの投稿を貼り付けたことを知らせます
social-commands-heading_to_paste = 貼り付け待ち
social-commands-state_to_paste = 貼り付け待ち
social-commands-state_taking_down = 削除処理中
social-commands-channel_bot_removed = ボットが削除されています
social-commands-channel_bot_refused = ボットの認証情報の更新が必要
social-commands-campaign_to_paste = 貼り付け待ち: { $posts }件
social-commands-campaign_unmeasured_goal = 目標: { $goal }

## tools/social/catalogue/en/refusals.ftl

social-refusals-channel_disabled = { $name }は無効になっています。`assent channel enable` で有効にできます
social-refusals-channel_needs_credentials = { $name }は認証情報の更新が必要です。もう一度 `assent channel add { $kind }` を実行してください
social-refusals-no_such_channel = チャンネル { $typed } が見つかりません。{ $choices }
social-refusals-which_channel = チャンネルを指定してください。{ $choices }
social-refusals-no_channel_yet = チャンネルはまだありません。`assent channel add feed` で作成できます
social-refusals-channels_are = 使えるチャンネルは { $names } です
social-refusals-no_such_comment = コメント { $typed } が見つかりません
social-refusals-being_published = 投稿 { $id } は、ちょうど公開処理中です
social-refusals-already_published = 投稿 { $id } はすでに公開されています
social-refusals-no_posting_times = { $channel }には投稿時刻が設定されていません
social-refusals-no_such_post = 投稿 { $typed } が見つかりません
social-refusals-post_changed = 投稿 { $id } はたった今変更されました。もう一度確認してください
social-refusals-campaign_archived = キャンペーン「{ $name }」はアーカイブされています
social-refusals-no_such_campaign = キャンペーン「{ $typed }」が見つかりません
social-refusals-not_a_draft = 投稿 { $id } は下書きではありません
social-refusals-already_reviewed = その下書きは、すでに{ $verdict ->
    [rejected] 差し戻されています
   *[approved] 承認されています
}
social-refusals-changes_nothing = その操作では何も変わりません
social-refusals-takes_no_replies = 返信できるのは、BlueskyかMastodonで公開済みの投稿だけです
social-refusals-cannot_take_down = assentからは{ $channel }の投稿を削除できません。投稿先で直接削除してください
social-refusals-same_text = 投稿の本文は、すでにその内容です
social-refusals-items_went_out = 最初の{ $items }件はすでに公開されているため、変更できません
social-refusals-move_does_not_publish = 下書きは、日時を変えても公開されません。公開するには「今すぐ」を指定して承認してください
social-refusals-same_time = 投稿はすでにその日時に設定されています
social-refusals-empty_post = 投稿には本文か添付ファイルが必要です
social-refusals-too_many_attachments = 1件に添付できるのは{ $most }個までで、代替テキストはそれぞれに1つです
social-refusals-not_a_picture = { $file } は添付できません。投稿に使える画像は、PNG、JPEG、GIF、WebPです
social-refusals-not_approved = 投稿 { $id } はまだ承認されていません
social-refusals-picture_too_large = { $name } は{ $size }ですが、{ $channel }の上限は{ $limit }です
social-refusals-the_item = { $number }件目
social-refusals-the_text = 本文
social-refusals-the_reply = 返信
social-refusals-too_long = { $which }は{ $channel }の数え方で{ $length }文字あり、上限の{ $limit }文字を{ $over }文字超えています
social-refusals-in_post = 投稿{ $number }: { $cause }
social-refusals-bot_removed = { $name }に投稿していたボットは削除されました。`assent channel add { $kind }` で別のボットを設定できます
social-refusals-bot_refused = { $name }に投稿するボットは認証情報の更新が必要です。もう一度 `assent bot add { $kind }` を実行してください
social-refusals-being_taken_down = 投稿 { $id } は現在削除処理中です
social-refusals-not_to_paste = 投稿 { $id } は貼り付け待ちではありません
social-refusals-bad_link = リンクは https:// で始まる、{ $most }文字以内のものにしてください
social-refusals-handed_over = 投稿 { $id } は貼り付け用にお渡し済みです。編集するには、先に日時を変更するか下書きに戻してください
social-refusals-picture_removed = 画像 { $name } は削除されています。先に投稿を編集すると、その画像が外れます

## tools/social/catalogue/en/social.ftl

social-social-label_text = 本文
social-social-label_when = 日時
social-social-label_note = メモ
social-social-label_name = 名前
social-social-label_brand = ブランド
social-social-label_comment = コメント
social-social-label_of_item = { $label } { $number }/{ $items }
social-social-label_picture = {"  "}添付画像
social-social-picture_with_alt = { $name }、代替テキスト「{ $alt }」
social-social-picture_without_alt = { $name }、代替テキストなし
social-social-draft_on = { $channels }への{ shared-post }を下書きに保存
social-social-publish_on = { $channels }に{ shared-post }を公開
social-social-schedule_on = { $channels }への{ shared-post }を予約
social-social-draft_posts = 投稿{ $posts }件を下書きに保存
social-social-publish_posts = 投稿{ $posts }件を公開
social-social-schedule_posts = 投稿{ $posts }件を予約
social-social-create_posts = 投稿{ $posts }件を作成
social-social-label_draft_on = 下書きの投稿先
social-social-label_publish_on = 公開先
social-social-label_schedule_on = 予約先
social-social-label_planned_for = 予定日時
social-social-label_campaign = キャンペーン
social-social-campaign_needs_approval = { $campaign }（そのため承認が必要です）
social-social-campaign_counts_as_review = { $campaign }（この確認がレビューを兼ねます）
social-social-posts_created = 投稿{ $posts }件: { $ids }
social-social-edit_on = { $channel }への{ shared-post }を編集
social-social-label_before = 変更前
social-social-label_after = 変更後
social-social-label_goes_out = 公開日時
social-social-needs_approval_again = 下書きに戻り、あらためて承認が必要になります
social-social-move_draft_on = { $channel }への下書きの日時を変更
social-social-unschedule_on = { $channel }への{ shared-post }の予約を解除
social-social-publish_now_on = { $channel }に{ shared-post }を今すぐ公開
social-social-move_on = { $channel }への{ shared-post }の日時を変更
social-social-label_was = 変更前
social-social-label_will_be = 変更後
social-social-a_draft = 下書き
social-social-a_draft_planned_for = 下書き（予定: { $time }）
social-social-label_careful = 注意
social-social-may_appear_twice = 前回の送信が届いている可能性があります。二重投稿にならないよう、先に確認してください
social-social-label_already_out = 公開済み
social-social-not_sent_again = { $items }件（再送しません）
social-social-delete_draft_on = { $channel }への下書きを削除
social-social-delete_scheduled_on = { $channel }への予約済みの{ shared-post }を削除
social-social-delete_failed_on = { $channel }への送信に失敗した{ shared-post }を削除
social-social-delete_published_on = { $channel }で公開済みの{ shared-post }を削除
social-social-label_was_to_go_out = 公開予定
social-social-label_was_due = 予定日時
social-social-label_published = 公開日時
social-social-label_on_channel = { $channel }上の投稿
social-social-is_taken_down = 削除されます
social-social-stays_up = 残ります（assentの記録だけを削除します）
social-social-will_hear_when_off = { $channel }から削除されるまでは一覧に残ります。結果は追ってお知らせします
social-social-taken_down = { $channel }から削除しました: { $excerpt }
social-social-still_up =
    失敗: { $excerpt } はまだ公開されています（{ $cause }）。投稿先で直接削除してください。
    { $link }
social-social-cause_channel_removed = チャンネルが削除されました
social-social-cause_network_unreachable = 投稿先に接続できませんでした
social-social-approve_and_publish_on = { $channel }への下書きを承認して公開
social-social-approve_and_schedule_on = { $channel }への下書きを承認して予約
social-social-approve_on = { $channel }への下書きを承認
social-social-reject_on = { $channel }への下書きを差し戻し
social-social-label_note_to_author = 作成者へのメモ
social-social-draft_approved = { $reviewer }さんが、{ $channel }へのあなたの下書き { $id } を承認しました: { $excerpt }
social-social-draft_rejected = { $reviewer }さんが、{ $channel }へのあなたの下書き { $id } を差し戻しました: { $excerpt }
social-social-reviewers_note = メモ: { $note }
social-social-create_campaign = キャンペーンを作成
social-social-archive_campaign = キャンペーン「{ $name }」をアーカイブ
social-social-restore_campaign = キャンペーン「{ $name }」を復元
social-social-change_campaign = キャンペーン「{ $name }」を変更
social-social-no_value = なし
social-social-label_starts = 開始日
social-social-label_ends = 終了日
social-social-label_goals = 目標
social-social-goal = { shared-metric } { $target }
social-social-label_utm_tags = UTMタグ
social-social-added_to_links = リンクに付加
social-social-label_about = 内容
social-social-label_client = クライアント
social-social-label_project = プロジェクト
social-social-label_tags = タグ
social-social-label_colour = 色
social-social-add_to_campaign = キャンペーン「{ $campaign }」に{ shared-item }を追加
social-social-take_out_of_campaign = キャンペーン「{ $campaign }」から{ shared-item }を外す
social-social-post_on_channel = { $channel }の{ $excerpt }
social-social-label_which = 対象
social-social-label_it_leaves = 外れるキャンペーン
social-social-already_so = すでにその状態のため、何も変わりません
social-social-tagging_counts_as_review = 予約済みのため、この確認がレビューを兼ねます
social-social-draft_will_need_approval = この下書きには承認が必要になります
social-social-nothing_changed = 変更はありませんでした
social-social-mark_comments = コメント{ $comments }件を「{ $status }」にする
social-social-mark_and_assign_comments = コメント{ $comments }件を「{ $status }」にし、担当を「{ $assignee }」にする
social-social-assign_comments = コメント{ $comments }件の担当を「{ $assignee }」にする
social-social-status_needs_reply = 要返信
social-social-status_handled = 対応済み
social-social-status_ignored = 対応不要
social-social-nobody = なし
social-social-comment_from = { $author }さんの{ $excerpt }
social-social-comments_assigned = { $assigner }さんが、コメント{ $comments }件の担当をあなたにしました。{ $prefix }inbox mine で確認できます。
social-social-reply_to_comment_on = { $channel }のコメントに返信
social-social-comment_under_post_on = { $channel }の自分の投稿にコメント
social-social-label_from = 投稿者
social-social-label_your_reply = 返信内容
social-social-label_under = 元の投稿
social-social-new_comments = { $channel }の投稿{ $excerpt }に、新しいコメントが{ $comments }件あります
social-social-new_comment =
    投稿者 { $author }: { $excerpt }
    { $prefix }reply { $id } …
social-social-inbox_shows_the_rest = 残りは { $prefix }inbox で確認できます。
social-social-channel_cannot_sign_in = { $channel }にサインインできなくなりました（{ $cause }）。もう一度 `assent channel add { $kind }` を実行してください。
social-social-due_to_paste = { $channel }への{ shared-post }の予定時刻になりました。公開したら「{ $prefix }pasted { $id }」と送ってください。貼り付ける内容は次のとおりです:
social-social-published_on = { $channel }に公開しました: { $excerpt }
social-social-held_back = { $excerpt } は{ $channel }への予定時刻（{ $due }）を過ぎたため、保留しました。このまま公開しますか？
social-social-cause_held_back = 1時間以上遅れたため、保留しました
social-social-cause_kept_failing = 送信中にエラーが続きました。原因はassentのログを確認してください
social-social-cause_outcome_unknown = 結果不明: { $cause }
social-social-publishing_unknown = 結果不明: { $excerpt } が{ $channel }に公開されたかどうか分かりません（{ $cause }）。再送する前に、投稿先を確認してください。
social-social-publishing_failed = 失敗: { $excerpt } を{ $channel }に公開できませんでした（{ $cause }）。
social-social-thread_stopped = スレッドは{ $items }件目まで公開済みです。再送すると、その続きから公開します。
social-social-send_or_drop =
    送信するには: { $prefix }move { $id } 今すぐ
    破棄するには: { $prefix }delete { $id }
social-social-no_figures_for_campaign = 実績を取得できた投稿はまだありません。
social-social-no_figures_for_days = その期間の実績はありません。実績は、BlueskyとMastodonのチャンネルについて、追加した日から取得します。
social-social-no_figures_for_best_time = 過去90日間の投稿に、閲覧、いいね、コメントがないため、判断できません。
social-social-write_short_post = 短い投稿を作成（予約はしません）
social-social-write_long_post = 長い投稿を作成（予約はしません）
social-social-write_short_thread = 短い投稿のスレッドを作成（予約はしません）
social-social-write_long_thread = 長い投稿のスレッドを作成（予約はしません）
social-social-label_pictures = 画像
social-social-pictures_up_to = 最大{ $pictures }枚（{ $provider }、{ $model }）
social-social-label_their_cost = 画像の費用
social-social-cost_up_to = 最大で約{ $cost }
social-social-label_in_the = 人称
social-social-no_picture = { $number }枚目の画像は作成できませんでした: { $cause }
social-social-rebuild_brand_memory = 公開済みの投稿{ $posts }件からブランドの記憶を作り直す
social-social-label_it_forgets = 記憶から外す投稿
social-social-posts_forgotten = { $posts }件
social-social-digest_heading = { $org }の週次ダイジェスト
social-social-due_after_backup = 復元に使ったバックアップの作成後に、予定時刻を迎えていました
social-social-channel_was_removed = チャンネル { $name } が削除されました
social-social-a_draft_without_date = 日時未定の下書き
social-social-delete_unpasted_on = { $channel }への貼り付け待ちの投稿を削除
social-social-cause_still_up = 削除できなかったため、公開されたままです: { $cause }
social-social-unmeasured_goal = { shared-metric } { $target }（計測できるチャンネルがありません）
social-social-already_answered = これは2回目の返信です。すでに { $excerpt } と返信しています
social-social-due_to_paste_for_author = { $channel }への投稿の予定時刻になりましたが、作成者にはチャットアカウントがありません。公開したら「{ $prefix }pasted { $id }」と送ってください。貼り付ける内容は次のとおりです:
social-social-mark_pasted_on = { $channel }の投稿を公開済みにする
social-social-work_scheduled = { $channel }に予約済み: { $excerpt }
social-social-work_queued = 処理待ち: { $excerpt } はまだ{ $channel }に公開されていません。
social-social-work_to_paste = { $excerpt } は{ $channel }への貼り付けを待っています。
social-social-work_called_off = { $excerpt } は、{ $channel }に公開される前に削除されたか、下書きに戻されました。
social-social-work_taking_down = 処理待ち: { $excerpt } はまだ{ $channel }から削除されていません。
social-social-work_still_up = 失敗: { $channel }の { $excerpt }: { $cause }。
social-social-picture_lost = 投稿 { $id }（{ $excerpt }）の画像がなくなりました: { $cause }。{ $prefix }edit などで編集するまでは予約できません。
