package io.urutau.sink.clickhouse;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The settings that are sent with every statement, so that it does the same under any account's
 * profile. The profile's limits on memory, time and rows still apply. A statement that reaches one
 * fails, and never returns a shortened result.
 */
final class StatementSettings {
  /** An insert is stored completely before the server replies, and only once for each token. */
  private static final String INSERTS =
      """
      async_insert=0
      insert_deduplicate=1
      materialized_views_ignore_errors=0
      implicit_transaction=0
      input_format_allow_errors_num=0
      input_format_allow_errors_ratio=0
      """;

  /** A query sees every row that is stored now, and no other. */
  private static final String QUERIES =
      """
      use_query_cache=0
      limit=0
      offset=0
      final=0
      apply_deleted_mask=1
      additional_table_filters={}
      additional_result_filter=
      optimize_trivial_approximate_count_query=0
      read_overflow_mode=throw
      read_overflow_mode_leaf=throw
      result_overflow_mode=throw
      timeout_overflow_mode=throw
      timeout_overflow_mode_leaf=throw
      group_by_overflow_mode=throw
      sort_overflow_mode=throw
      set_overflow_mode=throw
      join_overflow_mode=throw
      """;

  /** A statement means what it means on a server with no profile. */
  private static final String LANGUAGE =
      """
      compatibility=
      dialect=clickhouse
      allow_experimental_analyzer=1
      prefer_column_name_to_alias=0
      empty_result_for_aggregation_by_empty_set=0
      aggregate_functions_null_for_empty=0
      join_use_nulls=0
      join_default_strictness=ALL
      data_type_default_nullable=0
      alter_sync=1
      ignore_drop_queries_probability=0
      """;

  /**
   * A response holds nothing but its rows, and an error is plain text with an error's status. A
   * statement may be long, because a wide table's state exceeds the default limit.
   */
  private static final String FORMATS =
      """
      extremes=0
      http_write_exception_in_output_format=0
      send_progress_in_http_headers=0
      output_format_json_named_tuples_as_objects=0
      max_query_size=67108864
      """;

  /**
   * The settings that every supported version has, by name. Each value is spelled as {@code
   * system.settings} shows it.
   */
  static final Map<String, String> COMMON = parse(INSERTS + QUERIES + LANGUAGE + FORMATS);

  /**
   * The settings that came after version 24.8. A server refuses a setting that it does not know, so
   * each is sent only to a server that has it.
   *
   * <p>With any milder {@code deduplicate_insert_select}, versions 26.1 and 26.2 may ignore the
   * token of an INSERT … SELECT whose rows are not sorted.
   */
  static final Map<String, String> NEWER =
      parse(
          """
          deduplicate_insert=enable
          deduplicate_insert_select=enable_even_for_bad_queries
          use_strict_insert_block_limits=0
          use_skip_indexes_if_final_exact_mode=1
          """);

  private StatementSettings() {}

  private static Map<String, String> parse(String lines) {
    return Collections.unmodifiableMap(
        new TreeMap<>(
            lines
                .lines()
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]))));
  }
}
