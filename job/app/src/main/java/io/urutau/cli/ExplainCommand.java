package io.urutau.cli;

import io.urutau.error.ErrorCode;
import java.io.PrintWriter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code urutau explain}: prints one code's entry, or lists all codes. */
@Command(
    name = "explain",
    description = "Print the scope, message, fields, cause and fix of a warning or error code.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ExplainCommand implements Runnable {
  private static final Pattern CODE = Pattern.compile("(?i)(?:code=)?[a-z]*-?0*(\\d{1,9})");

  @Spec CommandSpec command;

  @Parameters(
      paramLabel = "CODE",
      arity = "0..1",
      description = "A code such as URU0059, or just its number. Default: list all codes.")
  @Nullable String name;

  @Override
  public void run() {
    PrintWriter out = command.commandLine().getOut();
    if (name == null) {
      CodeCatalog.list().forEach(code -> out.println(code.id() + "  " + code.message()));
      return;
    }
    ErrorCode code = find(name);
    TextTable text = new TextTable(code.id(), CodeCatalog.kind(code));
    text.add("Scope", CodeCatalog.scope(code));
    text.add("Condition", code.message());
    text.add("Fields", String.join(", ", CodeCatalog.fields(code)));
    text.add("Cause", code.cause());
    text.add("Fix", code.fix());
    out.println(text);
  }

  private ErrorCode find(String text) {
    Matcher number = CODE.matcher(text.strip());
    return CodeCatalog.list().stream()
        .filter(code -> number.matches() && code.number() == Integer.parseInt(number.group(1)))
        .findFirst()
        .orElseThrow(
            () ->
                new ParameterException(
                    command.commandLine(),
                    "there is no code \"" + text + "\"; `urutau explain` lists them all"));
  }
}
