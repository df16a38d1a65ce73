package io.urutau.state;

import io.urutau.plan.Route;
import io.urutau.plan.Settings;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;

/**
 * What a spec declared of a table, from some start on.
 *
 * @param author the run and epoch that stored it
 * @param settings as {@link Settings#of} gives them
 */
public record Declared(Instant since, String author, Map<String, String> settings) {
  public static Declared of(Route route, String author) {
    return new Declared(Instant.now().truncatedTo(ChronoUnit.SECONDS), author, Settings.of(route));
  }
}
