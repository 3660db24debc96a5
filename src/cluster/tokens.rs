//! Bearer tokens: reading one from a file, and asking the API server what its holder may do.

use std::path::Path;

use anyhow::{Context, Result};
use http::HeaderValue;
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, UserInfo};
use k8s_openapi::api::authorization::v1::{
    NonResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kube::api::PostParams;
use kube::{Api, Client};

use crate::source::Source;
use crate::text::non_empty;

/// A token for demarc travels in plain HTTP, and this audience makes it useless anywhere else.
pub const AUDIENCE: &str = "demarc";

/// The `Authorization` header for the token in a file.
pub fn header(file: &Path) -> Result<HeaderValue> {
    let source = Source::open(file).with_context(|| format!("cannot read {}", file.display()))?;
    let token = non_empty(source.text.trim());
    let header = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
    let mut header =
        header.with_context(|| format!("{} does not hold one token", file.display()))?;
    header.set_sensitive(true);
    Ok(header)
}

/// Whether the token is for demarc, and RBAC lets its holder `get` this non-resource URL.
pub async fn may_get(client: &Client, token: &str, path: &str) -> Result<bool> {
    let Some(user) = holder(client, token).await? else {
        return Ok(false);
    };
    let review = SubjectAccessReview {
        spec: SubjectAccessReviewSpec {
            user: user.username,
            uid: user.uid,
            groups: user.groups,
            extra: user.extra,
            non_resource_attributes: Some(NonResourceAttributes {
                path: Some(path.to_owned()),
                verb: Some("get".to_owned()),
            }),
            resource_attributes: None,
        },
        ..SubjectAccessReview::default()
    };
    let review: SubjectAccessReview = Api::all(client.clone())
        .create(&PostParams::default(), &review)
        .await
        .context("cannot create a SubjectAccessReview")?;
    Ok(review.status.is_some_and(|status| status.allowed))
}

async fn holder(client: &Client, token: &str) -> Result<Option<UserInfo>> {
    let review = TokenReview {
        spec: TokenReviewSpec {
            audiences: Some(vec![AUDIENCE.to_owned()]),
            token: token.to_owned(),
        },
        ..TokenReview::default()
    };
    let review: TokenReview = Api::all(client.clone())
        .create(&PostParams::default(), &review)
        .await
        .context("cannot create a TokenReview")?;
    let status = review.status.unwrap_or_default();
    let is_for_demarc: bool = status.audiences.iter().flatten().any(|it| it == AUDIENCE);
    let is_valid: bool = status.authenticated == Some(true) && is_for_demarc;
    Ok(status.user.filter(|_| is_valid))
}
