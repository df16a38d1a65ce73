package io.urutau.testing.servers;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Apicurio's schema registry in its own JVM, which has Confluent's API too. */
public final class SchemaRegistry {
  private static final SharedFixture<SchemaRegistry> SHARED =
      new SharedFixture<>(SchemaRegistry::new);
  private static final String VERSION = ServerVersions.of("apicurio");

  private static final ObjectMapper JSON = new ObjectMapper();

  private final int port = Loopback.freePort();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final AtomicInteger subjects = new AtomicInteger();

  private SchemaRegistry() {
    Path jar =
        ServerInstallation.ofMavenArchive(
                "apicurio-" + VERSION,
                "io.apicurio:apicurio-registry-app:" + VERSION + ":tar.gz:all")
            .resolve("apicurio-registry-app-" + VERSION + "-runner.jar");
    ChildProcess.start(
            "registry",
            new ProcessBuilder(
                    ChildProcess.java(),
                    "-Xmx512m",
                    "-XX:+UseSerialGC",
                    "-XX:TieredStopAtLevel=1",
                    "-Dquarkus.http.host=" + Loopback.HOST,
                    "-Dquarkus.http.port=" + port,
                    "-jar",
                    jar.toString())
                .directory(ExitCleanup.temporaryFolder("registry").toFile()))
        .awaitWhileAlive("take a schema", () -> register(Schema.create(Schema.Type.STRING)) > 0);
  }

  /** The registry that all tests of this JVM share. */
  public static SchemaRegistry shared() {
    return SHARED.value();
  }

  public String uri() {
    return "http://" + Loopback.HOST + ":" + port + "/apis/ccompat/v6";
  }

  /**
   * Encodes a message as Confluent's Avro serializer does. The schema and the value are both given
   * in Avro's JSON, with single quotes in place of double quotes.
   */
  public byte[] message(String schemaJson, String valueJson) {
    Schema schema = new Schema.Parser().parse(schemaJson.replace('\'', '"'));
    return Unchecked.call(
        () -> {
          Object value =
              new GenericDatumReader<>(schema)
                  .read(
                      null, DecoderFactory.get().jsonDecoder(schema, valueJson.replace('\'', '"')));
          ByteArrayOutputStream bytes = new ByteArrayOutputStream();
          bytes.write(ByteBuffer.allocate(5).put((byte) 0).putInt(register(schema)).array());
          Encoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
          new GenericDatumWriter<>(schema).write(value, out);
          return bytes.toByteArray();
        });
  }

  private int register(Schema schema) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(
                URI.create(uri() + "/subjects/s" + subjects.incrementAndGet() + "/versions"))
            .header("Content-Type", "application/vnd.schemaregistry.v1+json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    JSON.createObjectNode().put("schema", schema.toString()).toString()))
            .build();
    return JSON.readTree(client.send(request, HttpResponse.BodyHandlers.ofString()).body())
        .required("id")
        .asInt();
  }
}
