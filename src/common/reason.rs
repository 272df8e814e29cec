//! The reasons that the classifier tells apart, and what a person is told about each.

use serde::{Deserialize, Serialize};

use crate::common::failure::Cause;
use crate::common::words::{Words, words};

/// Finer than a [`Cause`]: it decides the advice, and what is done so that the next message works.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    Login,
    /// Waiting a few minutes does not help.
    Quota,
    /// The vendor does not serve the country that the request came from.
    Region,
    RateLimit,
    Unavailable,
    Connection,
    NoModel,
    TooLong,
    /// The model API will not take something in the prompt.
    Content,
    /// The model API will not take the agent's stored history.
    Session,
    /// The model API refused the request for a reason that is not in the table.
    Rejected,
    /// The model API refused, and the CLI passes on neither the status nor words that are in the table.
    Unexplained,
    /// The machine is short of disk, memory, processes or descriptors.
    Resources,
    /// Two processes of one CLI set up its files at the same moment.
    Contention,
    /// The CLI does not know an argument.
    Outdated,
}

impl Reason {
    pub fn cause(self) -> Cause {
        match self {
            Self::Login => Cause::Auth,
            Self::Quota | Self::RateLimit => Cause::RateLimit,
            Self::Region | Self::Unavailable | Self::Connection => Cause::Unavailable,
            Self::NoModel => Cause::Missing,
            Self::TooLong | Self::Resources => Cause::Limit,
            Self::Content | Self::Session | Self::Rejected | Self::Unexplained => Cause::Agent,
            Self::Contention | Self::Outdated => Cause::Crashed,
        }
    }

    /// Retrying is of no use, and another login or key may be.
    pub fn is_about_account(self) -> bool {
        matches!(self, Self::Login | Self::Quota | Self::Region | Self::Unexplained)
    }

    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Resources | Self::Contention | Self::Outdated)
    }

    pub fn sentence(self) -> Words {
        match self {
            Self::Login => words!("its login or key is missing or was refused", "其登录信息或密钥缺失，或已被拒绝"),
            Self::Quota => words!("the account's allowance or credit is used up", "该账户的用量或余额已耗尽"),
            Self::Region => words!("the model API does not serve this region", "模型 API 不向此地区提供服务"),
            Self::RateLimit => words!("the model API is limiting requests", "模型 API 正在限流"),
            Self::Unavailable => words!("the model API is overloaded or down", "模型 API 过载或出现故障"),
            Self::Connection => words!("the connection to the model API failed", "与模型 API 的连接失败"),
            Self::NoModel => words!("the model API does not offer this model", "模型 API 不提供此模型"),
            Self::TooLong => words!("the request is too long for the model", "请求超出了模型的长度上限"),
            Self::Content => words!("the model API refused what the message holds", "模型 API 拒绝了消息中的内容"),
            Self::Session => words!("the model API refused the agent's history", "模型 API 拒绝了智能体的历史记录"),
            Self::Rejected | Self::Unexplained => words!("the model API rejected the request", "模型 API 拒绝了该请求"),
            Self::Resources => words!("this machine lacks something that it needs", "本机缺少它所需的资源"),
            Self::Contention => words!("another of its processes was using its files", "它的另一个进程正在使用其文件"),
            Self::Outdated => words!("it does not know one of its arguments", "它无法识别某个参数"),
        }
    }

    /// `None` where the advice depends on the route.
    pub fn advice(self) -> Option<Words> {
        Some(match self {
            Self::Login | Self::Outdated => return None,
            Self::Quota => words!(
                "Wait for the limit to reset, add credit or log in to another account, or pick another agent.",
                "请等待额度重置、充值或登录其他账户，也可以改用其他智能体。"
            ),
            Self::Region => words!(
                "Check the proxy and the API's address, or pick another agent.",
                "请检查代理和 API 地址，或改用其他智能体。"
            ),
            Self::RateLimit | Self::Unavailable => words!(
                "Try again in a little while, or pick another model or agent.",
                "请稍后重试，或改用其他模型或智能体。"
            ),
            Self::Connection => words!(
                "Check the network, the proxy and the API's address, then try again.",
                "请检查网络、代理和 API 地址，然后重试。"
            ),
            Self::NoModel => {
                words!("Pick another model, or check the API's address.", "请改用其他模型，或检查 API 地址。")
            }
            Self::TooLong => words!(
                "Put long material in a file and name that. The conversation goes on without a long message that was refused.",
                "请把较长的材料放入文件并给出文件名。对话会继续，但不包含被拒绝的长消息。"
            ),
            Self::Content => words!(
                "Send it in other words or without its images. The conversation goes on without the refused message.",
                "请换一种说法，或去掉图片后再发送。对话会继续，但不包含被拒绝的消息。"
            ),
            Self::Session => words!(
                "Try again: the agent then starts a new session with this conversation's history.",
                "请重试：智能体会带着本对话的历史记录开始新会话。"
            ),
            Self::Rejected => words!(
                "Check the model, the reasoning effort and the API's address, then try again.",
                "请检查模型、推理强度和 API 地址，然后重试。"
            ),
            Self::Unexplained => words!(
                "Check the login, the account's credit and the model, then try again.",
                "请检查登录状态、账户余额和模型，然后重试。"
            ),
            Self::Resources => words!(
                "Check the free memory and disk space, TMPDIR, and the limits of `ulimit -a`, then try again.",
                "请检查可用内存和磁盘空间、TMPDIR 以及 `ulimit -a` 中的限制，然后重试。"
            ),
            Self::Contention => words!("Try again.", "请重试。"),
        })
    }
}
