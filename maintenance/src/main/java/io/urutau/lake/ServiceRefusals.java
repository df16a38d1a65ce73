package io.urutau.lake;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.iceberg.relocated.com.google.common.base.Throwables;
import org.apache.iceberg.rest.RESTCatalog;

/**
 * Finds out which key of the spec a REST catalog's refusal concerns. The protocol has no codes for
 * that, so it goes by the words of the answer.
 */
final class ServiceRefusals {
  private static final Pattern SIZE =
      Pattern.compile("(?is)metadata.*(exceed|too large|size)|code: 413");

  /** The first that matches wins. */
  private static final List<Advice> ADVICE =
      List.of(
          new Advice(
              "does not support endpoint|read-only",
              "set sink.uri to an endpoint that can create and change tables"),
          new Advice("propert(y|ies)", "remove the property from sink.tableProperties"),
          new Advice(
              "format.?version|spec.?version|delete files|deletion vector",
              "change sink.formatVersion; a table that exists keeps its version, so drop it or choose a new target"),
          new Advice("\\btags?\\b", "remove sink.consistentTags"),
          new Advice("partition", "change the table's partitionBy"),
          new Advice("location", "set sink.location to a place that the catalog allows"),
          new Advice(
              "\\bnames?\\b",
              "give the table a target that the catalog allows, or correct sink.namespace"),
          new Advice(
              "(data|column|iceberg) type",
              "cast the column to a type that the catalog has, or name its engine in sink.readers"),
          new Advice(
              "UnsupportedOperation",
              "see docs/catalogs.md for what this catalog supports, and check sink.formatVersion and sink.tableProperties"));

  private record Advice(Pattern words, String change) {
    Advice(String words, String change) {
      this(Pattern.compile(words, Pattern.CASE_INSENSITIVE), change);
    }
  }

  private ServiceRefusals() {}

  /** Returns a more exact error than {@code coded} if the failure is such a refusal. */
  static UrutauException explain(
      CatalogService service, TableName table, Throwable failure, UrutauException coded) {
    String reason = coded.event().fields().getOrDefault("reason", "");
    // Nessie answers 500 for what it has not implemented, and no retry changes that.
    boolean refused =
        coded.is(LakeCodes.REFUSED)
            || (coded.is(LakeCodes.UNAVAILABLE) && reason.contains("UnsupportedOperation"));
    if (!refused || !isAnswer(failure)) {
      return coded;
    }
    String words = reason.replace(table.toString(), "");
    Optional<String> change =
        SIZE.matcher(words).find()
            ? Optional.of(
                "lower sink.maxMetadataSize to well under the catalog's limit"
                    + service.metadataLimit().map(limit -> " of " + limit).orElse(""))
            : ADVICE.stream()
                .filter(advice -> advice.words().matcher(words).find())
                .map(Advice::change)
                .findFirst();
    return change
        .map(text -> LakeCodes.SERVICE_RULE.error(service, table, reason, text).because(coded))
        .orElse(coded);
  }

  /**
   * Whether the REST client threw it. That client uses Java's general exceptions for some statuses.
   */
  private static boolean isAnswer(Throwable failure) {
    StackTraceElement[] stack = Throwables.getRootCause(failure).getStackTrace();
    return stack.length > 0
        && stack[0].getClassName().startsWith(RESTCatalog.class.getPackageName());
  }
}
