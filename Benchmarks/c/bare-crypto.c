/*
 * bare-crypto: what a Web Push message costs in cryptography alone.
 *
 *   bare-crypto COUNT
 *
 * Makes a P-256 key pair, agrees on a secret with one fixed peer, and encrypts 200 bytes with AES-128-GCM, COUNT times.
 * It prints the CPU microseconds for each. All that can be set up once is, and no key is derived, so this is a floor.
 *
 * Link with -lcrypto.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>

static void require(int holds)
{
    if (holds)
        return;
    ERR_print_errors_fp(stderr);
    exit(1);
}

int main(int argc, char **argv)
{
    int count = argc == 2 ? atoi(argv[1]) : 0;
    if (count < 1) {
        fputs("usage: bare-crypto COUNT\n", stderr);
        return 2;
    }
    EVP_PKEY *peer = EVP_EC_gen("P-256");
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_from_pkey(NULL, peer, NULL);
    EVP_CIPHER *aes = EVP_CIPHER_fetch(NULL, "AES-128-GCM", NULL);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    require(maker && aes && cipher && EVP_PKEY_keygen_init(maker) == 1);

    clock_t began = clock();
    for (int i = 0; i < count; i++) {
        unsigned char secret[32], text[200] = { 0 };
        size_t secret_length = sizeof secret;
        int length;
        EVP_PKEY *key = NULL;
        require(EVP_PKEY_generate(maker, &key) == 1);
        EVP_PKEY_CTX *agreement = EVP_PKEY_CTX_new(key, NULL);
        require(EVP_PKEY_derive_init(agreement) == 1 && EVP_PKEY_derive_set_peer_ex(agreement, peer, 0) == 1 &&
                EVP_PKEY_derive(agreement, secret, &secret_length) == 1);
        require(EVP_EncryptInit_ex(cipher, aes, NULL, secret, secret + 16) == 1 &&
                EVP_EncryptUpdate(cipher, text, &length, text, sizeof text) == 1 &&
                EVP_EncryptFinal_ex(cipher, text, &length) == 1);
        EVP_PKEY_CTX_free(agreement);
        EVP_PKEY_free(key);
    }
    printf("%.2f\n", (double)(clock() - began) / CLOCKS_PER_SEC * 1e6 / count);
    return 0;
}
