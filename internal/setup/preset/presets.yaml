# match holds texts that end a word in a server's command line or URL. One that
# starts with a space must also start the word, as a container image does.
# Implementations are listed apart because their tools have different names.
- title: filesystem
  match: [modelcontextprotocol/server-filesystem, mcp-server-filesystem, " mcp/filesystem"]
  labels:
    private: it reads your files; remove this if they are code that you publish
  tools:
    - labels: [mutating]
      why: These change files.
      names: [write_file, edit_file, create_directory, move_file]

- title: git
  match: [mcp-server-git, mcp_server_git, " mcp/git"]
  note: Not private, so that diffs and branch names can go into pull requests. Add private if they must not.
  tools:
    - labels: [mutating]
      why: These change the repository. None of them pushes.
      names: [git_add, git_commit, git_reset, git_create_branch, git_checkout]

- title: GitHub
  match: [github-mcp-server, api.githubcopilot.com/mcp]
  sign_in: true
  labels: &github
    untrusted: anyone can write issues, comments and pull requests
  tools:
    - labels: [outside, mutating]
      why: &publish These publish text, perhaps in a public repository.
      names: [issue_write, add_issue_comment, add_comment_to_pending_review, add_reply_to_pull_request_comment, pull_request_review_write, create_repository]
    - labels: [mutating]
      why: &commit These carry your own code, so they are not outside. Add outside if the token can write to a public repository.
      names: [create_or_update_file, push_files, delete_file, create_branch, create_pull_request, update_pull_request, update_pull_request_branch, merge_pull_request, fork_repository, sub_issue_write]

- title: GitHub
  match: [modelcontextprotocol/server-github, mcp-server-github, " mcp/github"]
  labels: *github
  tools:
    - labels: [outside, mutating]
      why: *publish
      names: [create_issue, update_issue, add_issue_comment, create_pull_request_review, create_repository]
    - labels: [mutating]
      why: *commit
      names: [create_or_update_file, push_files, create_branch, create_pull_request, update_pull_request_branch, merge_pull_request, fork_repository]

- title: fetch
  match: [mcp-server-fetch, mcp_server_fetch, " mcp/fetch"]
  labels:
    untrusted: anyone can write a web page
    outside: a URL carries data to whoever runs the site

- title: Slack
  match: [modelcontextprotocol/server-slack, mcp-server-slack, zencoderai/slack-mcp-server, " mcp/slack"]
  labels: &slack
    private: it reads your team's conversations
    untrusted: guests, bots and shared channels can write them
  tools:
    - labels: [outside, mutating]
      why: &post These post where guests may read. What was read in a channel may go back to that channel.
      names: [slack_post_message, slack_reply_to_thread]
    - labels: [mutating]
      why: This changes a message.
      names: [slack_add_reaction]

- title: Slack
  match: [slack-mcp-server]
  labels: *slack
  tools:
    - labels: [outside, mutating]
      why: *post
      names: [conversations_add_message]

- title: Slack
  match: [mcp.slack.com]
  sign_in: true
  labels:
    <<: *slack
    outside: it posts where guests may read; what was read in a channel may go back to that channel

- title: PostgreSQL
  match: [modelcontextprotocol/server-postgres, mcp-server-postgres, " mcp/postgres"]
  labels: &postgres
    private: it reads your database

- title: PostgreSQL
  match: [postgres-mcp]
  labels: *postgres
  tools:
    - labels: [mutating]
      why: This can write, unless the server runs in its restricted mode.
      names: [execute_sql]

- title: crosswire sql
  match: [crosswire sql, crosswire.exe sql]
  labels: *postgres

- title: Playwright
  match: ["@playwright/mcp", playwright-mcp, " mcp/playwright", mcr.microsoft.com/playwright/mcp]
  labels:
    untrusted: anyone can write a web page
  tools:
    - labels: [outside]
      why: A URL carries data to whoever runs the site.
      names: [browser_navigate, browser_tabs]
    - labels: [outside, mutating]
      why: These put text, files or code into a page.
      names: [browser_type, browser_fill_form, browser_press_key, browser_select_option, browser_handle_dialog, browser_file_upload, browser_drop, browser_evaluate, browser_run_code_unsafe]
    - labels: [mutating]
      why: These act on a page, and send it no text.
      names: [browser_click, browser_drag]
