package io.urutau.cli;

import io.urutau.config.SpellingHints;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** Resolves the {@code TABLE} arguments of a command to the pipeline's routes. */
final class TableArguments {
  static final String HELP = "A target or a source, as namespace.table or the table's name alone.";

  /**
   * The ways to name a table, in the order in which they are tried. The target's full name is
   * first, since that is the name that Urutau's messages tell users to type.
   */
  private static final List<Function<TableRoute, String>> SPELLINGS =
      List.of(
          route -> route.target().toString(),
          route -> route.source().toString(),
          route -> route.target().name(),
          route -> route.source().name());

  private TableArguments() {}

  /**
   * Returns the named routes, each once. A name that matches no route or several is a usage error.
   */
  static List<TableRoute> of(List<String> names, List<TableRoute> routes, CommandLine command) {
    return names.stream().map(name -> find(name, routes, command)).distinct().toList();
  }

  /**
   * Returns the named routes among those of the matched tables, even if they cannot go on. A name
   * of a match that has no target is answered with the reason for that.
   */
  static List<TableRoute> of(List<String> names, MatchedTables tables, CommandLine command) {
    List<TableRoute> routes = all(tables);
    for (Map.Entry<TableName, UrutauException> clash : tables.clashes().entrySet()) {
      String name = clash.getKey().toString();
      if (names.contains(name)
          && routes.stream().noneMatch(route -> route.target().toString().equals(name))) {
        throw clash.getValue();
      }
    }
    return of(names, routes, command);
  }

  static List<TableRoute> all(MatchedTables tables) {
    return Stream.concat(tables.routes().stream(), tables.refusals().keySet().stream()).toList();
  }

  private static TableRoute find(String name, List<TableRoute> routes, CommandLine command) {
    List<String> known = new ArrayList<>();
    for (Function<TableRoute, String> spelling : SPELLINGS) {
      List<TableRoute> found =
          routes.stream().filter(route -> spelling.apply(route).equals(name)).toList();
      if (found.size() == 1) {
        return found.get(0);
      }
      if (found.size() > 1) {
        throw new ParameterException(
            command,
            "\"%s\" may mean any of %s; give the target's whole name"
                .formatted(name, found.stream().map(TableRoute::target).toList()));
      }
      routes.stream().map(spelling).forEach(known::add);
    }
    String hint =
        known.isEmpty() ? "" : "; the nearest is \"" + SpellingHints.nearest(name, known) + "\"";
    throw new ParameterException(command, "the pipeline has no table \"" + name + "\"" + hint);
  }
}
