package io.urutau.web;

import io.urutau.engine.monitoring.RecentLogEntries;
import io.urutau.error.LogLevel;
import io.urutau.logging.LogEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpStatus;

/** Turns a request's parameters into a filter for events and log lines. */
final class EntryFilter {
  private EntryFilter() {}

  static Predicate<RecentLogEntries.NumberedEntry> of(ApiHandler.QueryParameters query) {
    LogLevel lowest = level(query.find("level").orElse("debug"));
    long before = query.find("before").map(EntryFilter::id).orElse(Long.MAX_VALUE);
    List<Predicate<LogEntry>> tests = new ArrayList<>();
    tests.add(entry -> entry.level().compareTo(lowest) >= 0);
    query
        .find("type")
        .ifPresent(
            type ->
                tests.add(
                    entry -> type.equals(entry.type()) || type.equals(entry.fields().get("code"))));
    query
        .find("worker")
        .ifPresent(
            worker ->
                tests.add(
                    entry ->
                        List.of(entry.worker().split(", | and \\d+ more$", -1)).contains(worker)));
    query.find("table").ifPresent(table -> tests.add(entry -> table.equals(entry.table())));
    query
        .find("search")
        .map(EntryFilter::folded)
        .ifPresent(text -> tests.add(entry -> mentions(entry, text)));
    return each -> each.id() < before && tests.stream().allMatch(test -> test.test(each.entry()));
  }

  private static boolean mentions(LogEntry entry, String text) {
    return Stream.of(entry.message(), entry.type(), entry.table(), entry.worker())
        .anyMatch(part -> part != null && folded(part).contains(text));
  }

  private static String folded(String text) {
    return text.toLowerCase(Locale.ROOT);
  }

  private static LogLevel level(String name) {
    return Stream.of(LogLevel.values())
        .filter(level -> level.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new RequestRefusal(
                    HttpStatus.BAD_REQUEST_400, "level must be debug, info, warn or error"));
  }

  private static long id(String text) {
    if (!text.matches("\\d{1,18}")) {
      throw new RequestRefusal(HttpStatus.BAD_REQUEST_400, "before must be the id of an entry");
    }
    return Long.parseLong(text);
  }
}
