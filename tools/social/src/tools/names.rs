//! The names that models, commands and policies know the tools by.

pub const INTEGRATION_LIST: &str = "integrationList";
pub const INTEGRATION_SCHEMA: &str = "integrationSchema";
pub const TRIGGER_TOOL: &str = "triggerTool";
pub const SCHEDULE_POST: &str = "schedulePostTool";
pub const LIST_POSTS: &str = "listPosts";
pub const GET_POST: &str = "getPost";
pub const EDIT_POST: &str = "editPost";
pub const RESCHEDULE_POST: &str = "reschedulePost";
pub const DELETE_POST: &str = "deletePost";
pub const MARK_PASTED: &str = "markPasted";
pub const APPROVE_DRAFT: &str = "approveDraft";
pub const CAMPAIGN_CREATE: &str = "campaignCreate";
pub const CAMPAIGN_UPDATE: &str = "campaignUpdate";
pub const CAMPAIGN_DASHBOARD: &str = "campaignDashboard";
pub const CAMPAIGN_TAG: &str = "campaignTag";
pub const COMMENTS_INBOX: &str = "commentsInbox";
pub const COMMENT_REPLY: &str = "commentReply";
pub const COMMENT_MARK: &str = "commentMark";
pub const ANALYTICS_OVERVIEW: &str = "analyticsOverview";
pub const BEST_TIME: &str = "bestTime";
pub const RECOMMENDATIONS: &str = "recommendations";
pub const ANALYTICS_POST: &str = "analyticsPost";
pub const WATCHLIST: &str = "watchlist";

pub const GENERATE_POST: &str = "generatePostContent";
pub const RUN_GENERATOR: &str = "runGenerator";
pub const RUN_PIPELINE: &str = "runContentPipeline";
pub const BRAND_MEMORY_REINDEX: &str = "brandMemoryReindex";
