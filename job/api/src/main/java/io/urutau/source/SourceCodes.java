package io.urutau.source;

import io.urutau.error.ErrorCode;

/** The errors that any source connector can raise. */
public final class SourceCodes {
  public static final ErrorCode BAD_POSITION =
      ErrorCode.stop(
              10,
              "the stored position \"{position}\" is not {expected}",
              "The position was edited, is mistyped in bootstrap.position, or was written for another kind of source.",
              "restore the table property from an earlier snapshot's summary, or check source.kind; to start over, drop the pipeline's tables in the destination")
          .ofTable();

  public static final ErrorCode COPY_OUTDATED =
      ErrorCode.retry(
              11,
              "the copy of {table} starts again, because {reason}",
              "The source table was rewritten or altered while it was being copied, so the chunks that were read do not fit together with the rest.",
              "nothing, unless it repeats: then do not alter or rewrite the table until the copy is done")
          .ofTable();

  public static final ErrorCode EXCLUDED_COLUMN_RENAMED =
      ErrorCode.stop(
              60,
              "reading {table} again would replicate the column {column}, which seems to be an excluded column under a new name",
              "A column that the spec excludes by name was renamed, and a new copy would no longer keep it out.",
              "to keep it out, put {column} in place of its old name in the table's columnExclude; after any other change to that list, the column is replicated")
          .ofTable();

  public static final ErrorCode NO_AWS_TOKEN =
      ErrorCode.login(
          761,
          "no IAM token can be made for {server}: {reason}",
          "The AWS SDK found no credentials, or could not renew them. Or the host's name has no region in it, and the SDK found none.",
          "give each process an IAM role or AWS credentials, and put the RDS endpoint itself in source.uri or set AWS_REGION");

  private SourceCodes() {}
}
