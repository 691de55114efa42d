"""Every HTTPS host on loopback: a proxy whose tunnels all end at one TLS server of ours."""

import asyncio
import ssl
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER
NOW = datetime.now(UTC).replace(microsecond=0)
LAST_WEEK, NEXT_WEEK = NOW - timedelta(days=7), NOW + timedelta(days=7)


class Party:
    """A key and its certificate: self-signed, or signed by `issuer`."""

    def __init__(self, name, issuer=None, *, key=None, ca=False, extensions=()):
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        issuer = issuer or self
        builder = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), x509.random_serial_number(), LAST_WEEK, NEXT_WEEK
        )
        builder = builder.add_extension(x509.BasicConstraints(ca, None), True)
        usage = x509.KeyUsage(True, False, False, False, False, ca, ca, False, False)
        builder = builder.add_extension(usage, True)
        for extension in (x509.SubjectKeyIdentifier.from_public_key(self.key.public_key()), *extensions):
            builder = builder.add_extension(extension, False)
        self.certificate = issuer._sign(builder)
        self.pem, self.der = self.certificate.public_bytes(PEM), self.certificate.public_bytes(DER)

    def crl(self, *revoked, until=NEXT_WEEK):
        entries = [x509.RevokedCertificateBuilder(p.certificate.serial_number, NOW).build() for p in revoked]
        builder = x509.CertificateRevocationListBuilder(self.name, LAST_WEEK, until, [], entries)
        return self._sign(builder.add_extension(x509.CRLNumber(1), False)).public_bytes(DER)

    def _sign(self, builder):
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()), False
        )
        if isinstance(self.key, rsa.RSAPrivateKey):  # as AMD signs
            pss = padding.PSS(padding.MGF1(hashes.SHA384()), 48)
            return builder.sign(self.key, hashes.SHA384(), rsa_padding=pss)
        return builder.sign(self.key, hashes.SHA256())


class Internet:
    def __init__(self, folder):
        self.authority = Party("test authority", ca=True)
        self.authority_file = folder / "authority.pem"
        self.authority_file.write_bytes(self.authority.pem)
        self.pages = {}
        """For each `host/path`: bytes, a JSON value, a response, or a function of the request for one."""
        self.requests = []
        self.env = {}
        self._folder = folder
        self._contexts = {}
        self._tunnels = set()
        self.rotate_key()

    def rotate_key(self, key=None):
        """Present another key on new connections."""
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self._contexts.clear()
        info = self.key.public_key().public_bytes(DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        self.key_hash = hashes.Hash.hash(hashes.SHA256(), info)

    async def hang_up(self):
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)
        await asyncio.sleep(0.05)

    def seen(self, address):
        return [request for request in self.requests if request.host + request.path == address]

    def _present(self, connection, host, _context):
        if host not in self._contexts:
            names = x509.SubjectAlternativeName([x509.DNSName(host)])
            party = Party(host, self.authority, key=self.key, extensions=[names])
            form, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            file = self._folder / "server.pem"
            file.write_bytes(party.pem + self.key.private_bytes(PEM, form, plain))
            self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._contexts[host].load_cert_chain(file)
        connection.context = self._contexts[host]

    async def _answer(self, request):
        self.requests.append(request)
        page = self.pages.get(request.host + request.path, web.Response(status=404))
        page = page(request) if callable(page) else page
        page = await page if asyncio.iscoroutine(page) else page
        if isinstance(page, web.Response):
            return page
        return web.Response(body=page) if isinstance(page, bytes) else web.json_response(page)

    async def _tunnel(self, reader, writer):
        self._tunnels.add(asyncio.current_task())
        await _grant(reader, writer)
        far_reader, far_writer = await asyncio.open_connection(*self._address)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    @asynccontextmanager
    async def running(self):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.sni_callback = self._present
        runner = web.ServerRunner(web.Server(self._answer, handler_cancellation=True), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        self._address = runner.addresses[0]
        proxy = await asyncio.start_server(self._tunnel, "127.0.0.1", 0)
        self.env = {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"}
        try:
            yield self
        finally:
            proxy.close()
            await self.hang_up()
            await runner.cleanup()


async def _grant(reader, writer):
    """Say yes to an HTTP CONNECT or to SOCKS5, whichever host it names."""
    if (await reader.read(1 << 16)).startswith(b"CONNECT"):
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return
    writer.write(b"\x05\x00")
    await reader.read(1 << 16)
    writer.write(b"\x05\x00\x00\x01" + bytes(6))


async def _pipe(reader, writer):
    try:
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()
    finally:
        writer.close()
