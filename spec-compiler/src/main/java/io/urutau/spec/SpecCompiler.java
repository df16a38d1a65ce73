package io.urutau.spec;

import io.urutau.plan.Plan;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.SourcePlan;
import io.urutau.spec.model.Reading;
import io.urutau.spec.model.Section;
import io.urutau.spec.yaml.Node;
import io.urutau.spec.yaml.SyntaxException;
import io.urutau.spec.yaml.YamlReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Compiles pipeline.yaml into a {@link Plan}. It reads that file and touches nothing else. */
public final class SpecCompiler {
  private static final int MAX_BYTES = 4 << 20;

  private final Drivers drivers;
  private final Map<String, String> environment;

  /** {@code environment} serves {@code ${VAR}} and the {@code URUTAU_*} variables. */
  public SpecCompiler(Drivers drivers, Map<String, String> environment) {
    this.drivers = drivers;
    this.environment = Map.copyOf(environment);
  }

  /**
   * Compiles a file, whose folder is the base of relative paths.
   *
   * @throws SpecException with every problem
   */
  public Plan compile(Path file) {
    return compile(text(file), file.toAbsolutePath().resolveSibling(""));
  }

  /** What a spec's file holds. */
  public static String text(Path file) {
    StringWriter text = new StringWriter();
    try (InputStream input = Files.newInputStream(file)) {
      byte[] bytes = input.readNBytes(MAX_BYTES + 1);
      checkSize(bytes.length);
      new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
    } catch (NoSuchFileException missing) {
      throw new SpecException(file + ": no such file");
    } catch (AccessDeniedException denied) {
      throw new SpecException(file + ": no permission to read it");
    } catch (CharacterCodingException notText) {
      throw new SpecException(file + ": not valid UTF-8; save it in that encoding");
    } catch (IOException error) {
      throw new SpecException(file + ": cannot be read: " + error.getMessage());
    }
    return text.toString();
  }

  /**
   * Compiles a spec whose relative paths start at {@code baseFolder}.
   *
   * @throws SpecException with every problem
   */
  public Plan compile(String yaml, Path baseFolder) {
    Reading reading = reading(drivers, environment);
    Optional<Plan> plan =
        reading
            .read(parse(yaml))
            .flatMap(spec -> plan(spec, RouteCompiler.compile(spec), baseFolder.toAbsolutePath()));
    refuseProblems(reading);
    return plan.orElseThrow();
  }

  /**
   * Checks a spec that will run elsewhere, by every rule that needs no variable's value.
   *
   * @throws SpecException with every problem
   */
  public static Outline outline(Node document, Drivers drivers) {
    Reading reading = reading(drivers, null);
    Optional<Section> spec = reading.read(document);
    Optional<RouteCompiler.Tables> tables = spec.map(RouteCompiler::compile);
    spec.ifPresent(section -> plan(section, tables.orElseThrow(), Path.of("/")));
    refuseProblems(reading);
    Outline outline = OutlineCompiler.compile(spec.orElseThrow(), tables.orElseThrow());
    refuseProblems(reading);
    return outline;
  }

  private static Reading reading(Drivers drivers, @Nullable Map<String, String> environment) {
    return new Reading(
        PipelineKeys.SHAPE,
        Map.of(SourceKeys.KINDS, drivers.sourceKinds(), SinkKeys.TYPES, drivers.sinkTypes()),
        environment);
  }

  private static void refuseProblems(Reading reading) {
    if (!reading.problems().isEmpty()) {
      throw new SpecException(reading.problems());
    }
  }

  // Each part is checked as far as its values allow, so a plan means nothing beside a problem.
  private static Optional<Plan> plan(Section spec, RouteCompiler.Tables tables, Path baseFolder) {
    String name = spec.value(PipelineKeys.PIPELINE).orElse("");
    Optional<SourcePlan> source =
        spec.value(PipelineKeys.SOURCE)
            .flatMap(
                section -> SourceCompiler.compile(section, name, tables.readsLog(), baseFolder));
    Optional<SinkPlan> sink =
        spec.value(PipelineKeys.SINK)
            .flatMap(
                section -> SinkCompiler.compile(section, tables.targetNamespaces(), baseFolder));
    if (source.isEmpty() || sink.isEmpty()) {
      return Optional.empty();
    }
    return spec.value(PipelineKeys.COMMIT_INTERVAL)
        .map(
            interval ->
                new Plan(
                    name, source.get(), sink.get(), tables.routes(), interval, tables.wildcards()));
  }

  /** The YAML of a spec, of which nothing else is checked yet. */
  public static Node parse(String yaml) {
    checkSize(yaml.getBytes(StandardCharsets.UTF_8).length);
    try {
      Node document = YamlReader.read(yaml);
      if (document instanceof Node.Empty) {
        throw new SpecException("the file is empty; it needs pipeline, source, sink and tables");
      }
      return document;
    } catch (SyntaxException error) {
      throw new SpecException(error.reason() + " (line " + error.line() + ")");
    }
  }

  private static void checkSize(int bytes) {
    if (bytes > MAX_BYTES) {
      throw new SpecException("the file is over 4 MiB, the most that a spec may have");
    }
  }
}
