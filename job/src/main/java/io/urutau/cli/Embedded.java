package io.urutau.cli;

/** The entry point of {@code scripts/urutau}, which brings its own Flink. */
public final class Embedded {
  private Embedded() {}

  public static void main(String[] arguments) {
    System.setProperty("log4j2.configurationFile", "classpath:io/urutau/cli/log4j2.properties");
    System.setProperty("log4j2.disable.jmx", "true");
    System.exit(Urutau.execute(new EmbeddedHost(), arguments));
  }
}
